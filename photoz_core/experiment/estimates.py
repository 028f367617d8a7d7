"""A redshift for every galaxy of the target, whether or not it has a true one."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from photoz_core.arrays import Ints, Mask, Rows
from photoz_core.auditing import write_qp
from photoz_core.catalog import Catalog
from photoz_core.diagnostics.causes import training_range
from photoz_core.diagnostics.scores import POINT_ESTIMATES
from photoz_core.errors import InputError
from photoz_core.experiment.fitting import Fitting, split_for
from photoz_core.experiment.remedies import with_matched_noise, with_spectra, with_support
from photoz_core.experiment.settings import Experiment
from photoz_core.experiment.sources import load_catalogs
from photoz_core.experiment.spoiling import prepare_test, prepare_training
from photoz_core.files import checked_destination, writing
from photoz_core.io.writer import WRITERS, write_columns
from photoz_core.posteriors import Batch, Posteriors
from photoz_core.transfer.forecast import Forecast, forecast

QP_ENDING = ".hdf5"
ENDINGS = (*WRITERS, QP_ENDING)
INTERVAL_LEVELS = {"z_low_95": 0.025, "z_low_68": 0.16, "z_high_68": 0.84, "z_high_95": 0.975}

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimates:
    """One output row for each entry of `rows`, a place in the target's file.

    read, estimated: which output rows are among `untreated`, and among `galaxies`.
    untreated: the galaxies before any were trimmed. spectra: those that recalibration used.
    """

    experiment: Experiment
    galaxies: Catalog
    posteriors: Posteriors
    rows: Ints
    ids: NDArray[Any] | None
    read: Mask
    estimated: Mask
    training: Catalog
    untreated: Catalog
    spectra: Catalog | None
    band: str
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        kind = "simulated galaxies" if self.galaxies.simulated else "galaxies"
        headline = (
            f"Redshifts for {len(self.galaxies):,} {kind} of {self.galaxies.name}, from "
            f"{len(self.training):,} training galaxies."
        )
        outlook = f"Forecast from photometry alone. {self.forecast}"
        return "\n".join([headline, outlook, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        """The keys of a result's that mean something without a test."""
        return {
            "n_train": len(self.training),
            "n_test": 0,
            "n_target": len(self.galaxies),
            "verdict": None,
            "metrics": None,
            "forecast": self.forecast.to_dict(),
            "notes": list(self.notes),
        }

    @cached_property
    def forecast(self) -> Forecast:
        """What photometry alone foretells, for the galaxies as they were before any remedy."""
        training = prepare_training(self.experiment, self.training, copies=0)
        return forecast(training, self.untreated, seed=self.experiment.seed)

    @cached_property
    def columns(self) -> Columns:
        """docs/results.md describes them."""
        truth, point = self.galaxies.redshift, POINT_ESTIMATES[self.experiment.point]
        names = ("z_phot", "z_sigma", *INTERVAL_LEVELS, "pit")
        numbers = np.empty((len(names), len(truth)))

        def summarise(rows: Rows, batch: Batch) -> None:
            limits = map(batch.quantile, INTERVAL_LEVELS.values())
            numbers[:, rows] = point(batch), batch.std(), *limits, batch.cdf_at(truth[rows])

        self.posteriors.map(summarise)
        measured = dict(zip(names, numbers, strict=True))
        magnitude = self.galaxies.magnitude(self.band)
        brightest, faintest = training_range(self.training.magnitude(self.band))
        learnt_from = np.concatenate(
            [each.parent for each in (self.training, self.spectra) if each]
        )
        trimmed = "trim" in self.experiment.remedies
        flags = {
            "supported": trimmed or self.forecast.support.supported,
            "beyond_training": (magnitude < brightest) | (magnitude > faintest),
            "in_training": np.isin(self.galaxies.parent, learnt_from),
            "missing_bands": ~self.galaxies.observed.all(axis=1),
            "not_clean": measured["z_sigma"] > (self.experiment.max_sigma or np.inf),
        }
        simulated = self.galaxies.simulated or self.training.simulated
        return {
            "row": self.rows,
            **({} if self.ids is None else {"id": self.ids}),
            "z_spec": _placed(self.untreated.redshift, self.read, np.nan),
            **{name: _placed(values, self.estimated, np.nan) for name, values in measured.items()},
            **{name: _placed(values, self.estimated, False) for name, values in flags.items()},
            "dropped": ~self.read,
            **({"simulated": np.ones(len(self.rows), bool)} if simulated else {}),
        }

    def write(self, path: str | Path) -> None:
        """Parquet, FITS or CSV by the name's ending, or the posteriors as a qp file for .hdf5."""
        path = checked_destination(path, ENDINGS, [self.experiment.catalog, self.experiment.target])
        with writing(path) as file:
            self.write_to(file, path.suffix.lower())

    def write_to(self, file: BinaryIO, ending: str) -> None:
        columns = dict(self.columns)
        if ending == QP_ENDING:
            ancillary = {"redshift": columns.pop("z_spec"), **columns}
            write_qp(file, self.posteriors, ancillary=ancillary, rows=self.estimated)
            return
        write_columns(columns, ending, file)


def _placed(values: Any, rows: Mask, filler: Any) -> NDArray[Any]:
    column = np.full(len(rows), filler)
    column[rows] = values
    return column


def estimate(experiment: Experiment) -> Estimates:
    """Fit the experiment's model, and apply it whatever the target's cuts and the test size.

    A separate target gets a row for every row of its file. A split catalogue gets one for each
    galaxy on the target's side, and for each that lacks a redshift.
    """
    if experiment.matched_control:
        raise InputError("A matched control is many models, not one; turn it off to export.")
    catalog, target, notes = load_catalogs(experiment)
    split = split_for(experiment, catalog, target, tested=False)
    notes += split.notes
    fitting = with_spectra(Fitting.of(experiment, split), notes, left=0)
    spectra, fitting = fitting.spectra, with_matched_noise(fitting, catalog, split, notes)
    source = split.target
    kept = source.rows_read()
    if target is None:
        chosen = np.flatnonzero(split.target_side | np.isnan(source.redshift))
        source, rows = source[chosen], np.flatnonzero(kept)[chosen]
        ids, read = source.ids, np.ones(len(rows), bool)
    else:
        rows, read = np.arange(len(kept)), kept
        ids = source.ids if kept.all() or not source.reading else source.reading.all_ids
    fitting, supported = with_support(replace(fitting, tests=[source]), notes)
    untreated = prepare_test(experiment, source)
    galaxies = untreated if supported is None else untreated[supported]
    return Estimates(
        experiment=experiment,
        galaxies=galaxies,
        posteriors=fitting.predictor()(galaxies),
        rows=rows,
        ids=ids,
        read=read,
        estimated=read if supported is None else _placed(supported, read, False),
        training=split.training,
        untreated=untreated,
        spectra=spectra,
        band=split.band,
        notes=(*notes, *getattr(fitting.estimator, "notes_", ())),
    )
