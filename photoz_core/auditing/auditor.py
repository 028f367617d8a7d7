"""From a source to its `Audit`."""

import time
from typing import Any

import numpy as np
from numba.core import event

from photoz_core.auditing import vocabulary
from photoz_core.auditing.claims import counted
from photoz_core.auditing.contents import read_contents
from photoz_core.auditing.ensembles import read_ensemble
from photoz_core.auditing.order import disorder, partly_unrelated
from photoz_core.auditing.points import points_only
from photoz_core.auditing.result import Audit
from photoz_core.auditing.tables import read_table
from photoz_core.auditing.truth import match
from photoz_core.diagnostics import diagnose
from photoz_core.errors import InputError

OFF_GRID = "with a true redshift off the grid"
CUT = "wider than the clean cut, left out"


def audit(
    posteriors: Any, truth: Any = None, *, point: str = "median", max_sigma: float | None = None
) -> Audit:
    """Judge another code's output.

    posteriors: a path, `Upload`, DataFrame or astropy Table; docs/audit.md lists the forms.
    truth: another such source or a `Catalog`; by default, the true redshifts in `posteriors`.
    max_sigma: the clean cut, which excludes posteriors with a larger standard deviation.
    """
    if max_sigma is not None and not max_sigma > 0:
        raise InputError(f"The clean cut is {max_sigma}; give a sigma above 0, or none.")
    contents = read_contents(posteriors, vocabulary.may_matter)
    name = contents.table.name
    claims = (read_ensemble if "pdf_name" in contents.shared else read_table)(contents)
    if not len(claims.posteriors):
        raise InputError(f"{name} has no rows; give a table with one galaxy a row.")
    matched = match(contents.table, len(claims.posteriors), truth)
    problems, notes = claims.problems | matched.problems, [*claims.notes, *matched.notes]

    started, compiling = time.perf_counter(), event.TimingListener()
    with event.install_listener("numba:compiler_lock", compiling):
        diagnosis = diagnose(claims.posteriors, matched.redshift, point=point, max_sigma=max_sigma)
    seconds = time.perf_counter() - started - (compiling.duration if compiling.done else 0)

    galaxies = diagnosis.galaxies
    if wrong := disorder(galaxies.z_phot, galaxies.z_spec):
        if matched.by_order:
            raise InputError(
                f"The true redshifts seem to be in the wrong order for {name}, since they "
                f"{wrong}; give both tables a column of IDs, or sort them alike."
            )
        notes.append(f"The true redshifts {wrong}; check that they are these galaxies'.")
    elif matched.by_order and partly_unrelated(galaxies.z_phot, galaxies.z_spec):
        notes.append("A stretch of rows is unrelated to its true redshifts; check their order.")
    judgeable = np.isfinite(galaxies.cdf + galaxies.z_spec)
    low, high = claims.span or (-np.inf, np.inf)
    off_grid = (galaxies.z_spec < low) | (galaxies.z_spec > high)
    problems |= counted({OFF_GRID: judgeable & off_grid, CUT: judgeable & ~galaxies.kept})
    notes += ["A row can be counted under several of these."] * (len(problems) > 1)
    if claims.bare and max_sigma is not None:
        notes.append("The clean cut needs a sigma, so it removes nothing here.")
    return Audit(
        name=name,
        kind=claims.kind,
        diagnosis=points_only(diagnosis) if claims.bare else diagnosis,
        has_posteriors=not claims.bare,
        problems=problems,
        notes=tuple(notes),
        seconds=max(seconds, 0.0),
    )
