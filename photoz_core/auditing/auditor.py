"""From a source to its `Audit`. One that is read whole is a stream of a single chunk."""

import io
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from photoz_core.auditing.claims import counted
from photoz_core.auditing.order import disorder, partly_unrelated
from photoz_core.auditing.pieces import Piece, Pieces
from photoz_core.auditing.points import points_only
from photoz_core.auditing.result import Audit
from photoz_core.cluster import spread
from photoz_core.diagnostics.diagnosis import conclude
from photoz_core.diagnostics.scores import Scores, score
from photoz_core.diagnostics.totals import Totals
from photoz_core.errors import InputError
from photoz_core.files import checked_destination
from photoz_core.io.joining import joining
from photoz_core.io.writer import WRITERS, write_columns

OFF_GRID = "with a true redshift off the grid"
CUT = "wider than the clean cut, left out"


def audit(
    posteriors: Any,
    truth: Any = None,
    *,
    point: str = "median",
    max_sigma: float | None = None,
    stream: bool = False,
    chunk_rows: int | None = None,
    out: str | Path | None = None,
) -> Audit:
    """Judge another code's output.

    posteriors: a path, `Upload`, DataFrame or astropy Table; docs/audit.md lists the forms.
    truth: another such source or a `Catalog`; by default, the true redshifts in `posteriors`.
    max_sigma: the clean cut, which excludes posteriors with a larger standard deviation.
    stream: read a Parquet file or folder in chunks, of `chunk_rows` if that is given.
    out: a Parquet, FITS or CSV file for each row's scores.
    """
    if max_sigma is not None and not max_sigma > 0:
        raise InputError(f"The clean cut is {max_sigma}; give a sigma above 0, or none.")
    paths = [checked_destination(out, WRITERS, [posteriors, truth])] if out else []
    source = Pieces(posteriors, truth, stream=stream or chunk_rows is not None, rows=chunk_rows)
    pieces = source.each(with_ids=bool(paths))
    first = next(pieces)
    work = _Work(point, max_sigma, source.step, [path.suffix.lower() for path in paths])
    totals, samples, problems = None, [], Counter[str]()
    started, compiling = time.perf_counter(), event.TimingListener()
    with joining(paths) as append, event.install_listener("numba:compiler_lock", compiling):
        for scored in spread(work, chain([first], pieces), overlap=source.streamed):
            append(scored.files)
            totals = scored.totals if totals is None else totals + scored.totals
            samples.append(scored.sample)
            problems.update(scored.problems)
        assert totals is not None
        problems.update(source.truth_problems())
        diagnosis = conclude(Scores.join(samples), totals, max_sigma)
        seconds = time.perf_counter() - started - (compiling.duration if compiling.done else 0)
        notes = [*source.notes, *_on_order(diagnosis.galaxies, source)]
    notes += ["A row can be counted under several of these."] * (len(problems) > 1)
    if first.claims.bare and max_sigma is not None:
        notes.append("The clean cut needs a sigma, so it removes nothing here.")
    return Audit(
        name=source.name,
        kind=first.claims.kind,
        diagnosis=points_only(diagnosis) if first.claims.bare else diagnosis,
        has_posteriors=not first.claims.bare,
        assumed=first.claims.assumed,
        problems=dict(problems),
        notes=tuple(notes),
        seconds=max(seconds, 0.0),
    )


class _Scored(NamedTuple):
    totals: Totals
    sample: Scores
    problems: dict[str, int]
    files: list[bytes]


@dataclass(frozen=True)
class _Work:
    """The scores of every `step`-th row are kept."""

    point: str
    max_sigma: float | None
    step: int
    endings: list[str]

    def __call__(self, piece: Piece) -> _Scored:
        claims, rows = piece.claims, len(piece.redshift)
        scores, sums = score(
            claims.posteriors,
            piece.redshift,
            np.ones(rows),
            point=self.point,
            uniform=piece.uniform,
            max_sigma=self.max_sigma,
        )
        judgeable, (low, high) = scores.is_judged(cut=False), claims.span or (-np.inf, np.inf)
        off_grid = (scores.z_spec < low) | (scores.z_spec > high)
        faults = counted({OFF_GRID: judgeable & off_grid, CUT: judgeable & ~scores.kept})
        return _Scored(
            totals=Totals.of(scores, sums),
            sample=scores[np.arange(-piece.first_row % self.step, rows, self.step)],
            problems=claims.problems | faults,
            files=[_written(piece, scores, ending) for ending in self.endings],
        )


def _written(piece: Piece, scores: Scores, ending: str) -> bytes:
    of_posteriors = {"z_sigma": scores.sigma, "pit": scores.pit, "crps": scores.crps}
    columns = {
        "row": piece.first_row + np.arange(len(scores)),
        **({} if piece.ids is None else {"id": piece.ids}),
        "z_spec": scores.z_spec,
        "z_phot": scores.z_phot,
        **({} if piece.claims.bare else of_posteriors),
        "judged": scores.is_judged(),
    }
    write_columns(columns, ending, file := io.BytesIO())
    return file.getvalue()


def _on_order(galaxies: Scores, source: Pieces) -> Iterator[str]:
    if wrong := disorder(galaxies.z_phot, galaxies.z_spec):
        if source.by_order:
            raise InputError(
                f"The true redshifts seem to be in the wrong order for {source.name}, since they "
                f"{wrong}; give both tables a column of IDs, or sort them alike."
            )
        yield f"The true redshifts {wrong}; check that they are these galaxies'."
    elif source.by_order and partly_unrelated(galaxies.z_phot, galaxies.z_spec):
        yield "A stretch of rows is unrelated to its true redshifts; check their order."
