"""True redshifts, and which posterior each belongs to."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from photoz_core.arrays import Floats, Ints, Mask
from photoz_core.auditing import vocabulary
from photoz_core.auditing.claims import HIGHEST_REDSHIFT, counted
from photoz_core.auditing.contents import read_contents
from photoz_core.auditing.vocabulary import TRUTHS
from photoz_core.catalog import Catalog
from photoz_core.errors import InputError
from photoz_core.io.names import REDSHIFT_RANKS, plain
from photoz_core.io.table import Table

NO_MATCH = "without a match in the truth, left out"
NO_REDSHIFT = "without a true redshift, left out"
CONFLICTING = "matched to several different true redshifts, left out"
REPEATED_IN_TRUTH = "with an ID that the truth repeats"
REPEATED = "with the ID of an earlier posterior"

_BLANK_IDS = pa.array(["", "nan", "-1"])
# A column z whose values are mostly over this is the band.
_BRIGHTEST_MAGNITUDE = 10
_PLACEHOLDERS = np.array([9.99, 9.999, 9.9999], "f4")


class NeedsTruth(InputError):
    """The posteriors could be read, but nothing says what the true redshifts are."""

    @classmethod
    def of(cls, name: str) -> Self:
        return cls(
            f"{name} holds no true redshifts; give a table of them as the truth, "
            "with the same IDs or in the same order."
        )


@dataclass(frozen=True)
class Keys:
    """A source's true redshifts, if any, and its columns of IDs in order of precedence."""

    name: str
    redshift: Floats | None
    ids: dict[str, NDArray[Any]]

    @classmethod
    def of(cls, source: Any) -> Self:
        if isinstance(source, Catalog):
            return cls(source.name, source.redshift, {} if source.ids is None else {"": source.ids})
        table = read_contents(source, vocabulary.is_key).table
        return cls(table.name, redshifts_in(table), ids_in(table))


@dataclass(frozen=True)
class Match:
    """One true redshift for each posterior, NaN where there is none."""

    redshift: Floats
    problems: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    by_order: bool = False


def redshifts_in(table: Table) -> Floats | None:
    names = [name for name in table.columns if not _is_band(table, name)]
    column = vocabulary.find(names, *REDSHIFT_RANKS, role="the true redshift", source=table.name)
    return None if column is None else _known(table.numbers(column))


def _known(z: Floats) -> Floats:
    """NaN for the placeholders of a catalogue."""
    z = np.where((z > 0) & (z < HIGHEST_REDSHIFT), z, np.nan)
    return np.where(np.isin(z.astype("f4"), _PLACEHOLDERS), np.nan, z)


def _is_band(table: Table, name: str) -> bool:
    if plain(name) != "z":
        return False
    values = table.numbers(name)
    values = values[(values > 0) & (values < 90)]
    return 2 * int(np.sum(values > _BRIGHTEST_MAGNITUDE)) > len(values)


def ids_in(table: Table) -> dict[str, NDArray[Any]]:
    spelled = {plain(name): name for name in table.columns}
    if "brickid" in map(plain, table.names):  # the Legacy Surveys' OBJID starts again in each brick
        spelled.pop("objid", None)
    return {name: table.identifiers(spelled[name]) for name in vocabulary.IDS if name in spelled}


def match(table: Table, count: int, source: Any) -> Match:
    """`table` holds the columns that came with the `count` posteriors."""
    truth = Keys.of(source)
    if truth.redshift is None or np.isnan(truth.redshift).all():
        raise InputError(
            f"{truth.name} holds no true redshifts; give a table with a column z_spec or redshift."
        )
    if truth.ids and (ids := ids_in(table)):
        return _by_id(table.name, ids, truth, truth.redshift)
    if len(truth.redshift) != count:
        raise InputError(
            f"{table.name} has {count:,} rows but {truth.name} has {len(truth.redshift):,}; "
            "give both a column of IDs, or the same galaxies in the same order."
        )
    if _holds_them_in_another_order(table, truth.redshift):
        raise InputError(
            f"{truth.name} has the true redshifts of {table.name} in the wrong order; "
            "give both a column of IDs, or audit without a separate truth."
        )
    note = f"Matched to {truth.name} by row order, as the two do not both have IDs."
    return Match(truth.redshift, counted({NO_REDSHIFT: np.isnan(truth.redshift)}), (note,), True)


def _holds_them_in_another_order(table: Table, redshift: Floats) -> bool:
    """This also catches a truth that is sorted, beside posteriors that nearly are."""
    same = partial(np.allclose, atol=1e-4, equal_nan=True)
    owns = (_known(table.numbers(name)) for name in table.columns if plain(name) in TRUTHS)
    return any(not same(own, redshift) and same(np.sort(own), np.sort(redshift)) for own in owns)


def _by_id(name: str, ids: dict[str, NDArray[Any]], truth: Keys, redshift: Floats) -> Match:
    common = next((key for key in ids if key in truth.ids), None)
    if common is None and len(ids) * len(truth.ids) > 1 and "" not in truth.ids:
        raise InputError(
            f"The IDs of {name} ({', '.join(ids)}) and {truth.name} ({', '.join(truth.ids)}) "
            "can be paired in several ways; give the two that belong together the same name."
        )
    ours, theirs = (each[common or next(iter(each))] for each in (ids, truth.ids))
    codes, blank = _codes(ours, theirs)
    own, other, size = codes[: len(ours)], codes[len(ours) :], int(codes.max()) + 1
    low, high = np.full((2, size), np.nan)
    np.fmin.at(low, other, redshift)
    np.fmax.at(high, other, redshift)
    matches = np.bincount(other, minlength=size)[own] * ~blank[own]
    if not matches.any():
        raise InputError(
            f"No ID of {name} (such as {str(ours[0])[:30]}) is in {truth.name} (such as "
            f"{str(theirs[0])[:30]}); give the truth of the same galaxies, with the same IDs."
        )
    conflicting = (matches > 1) & (high[own] - low[own] > 1e-6)
    first = np.empty(size, np.int32)
    first[own[::-1]] = np.arange(len(own), dtype=np.int32)[::-1]
    repeated = ~blank[own] & (first[own] != np.arange(len(own), dtype=np.int32))
    faults = {
        NO_MATCH: matches == 0,
        NO_REDSHIFT: (matches > 0) & np.isnan(low[own]),
        CONFLICTING: conflicting,
        REPEATED_IN_TRUTH: (matches > 1) & ~conflicting,
        REPEATED: repeated,
    }
    reordered = len(own) == len(other) and matches.all() and np.any(own != other)
    note = f"Matched to {truth.name} by ID{'; its rows are in another order' if reordered else ''}."
    return Match(np.where((matches > 0) & ~conflicting, low[own], np.nan), counted(faults), (note,))


def _whole_number_codes(ids: Ints) -> tuple[Ints, Mask]:
    """By sorting, in a third of the memory of a hash table."""
    order = np.argsort(ids)
    ids.sort()
    starts = np.concatenate([[True], ids[1:] != ids[:-1]])
    codes = np.empty(len(ids), np.int32)
    codes[order] = np.cumsum(starts, dtype=np.int32) - 1
    return codes, (ids == -1)[starts]


def _codes(ours: NDArray[Any], theirs: NDArray[Any]) -> tuple[Ints, Mask]:
    """A small number for each ID of both, and which of the numbers stand for no ID."""
    if ours.dtype == theirs.dtype and ours.dtype.kind in "iu":
        return _whole_number_codes(np.concatenate([ours, theirs]))
    both = [pa.array(ours), pa.array(theirs)]
    if both[0].type != both[1].type:  # by way of text: NumPy joins int64 and uint64 as floats
        both = [pc.cast(each, pa.string()) for each in both]
    encoded = pa.concat_arrays(both).dictionary_encode(null_encoding="encode")
    blank = pc.is_in(pc.cast(encoded.dictionary, pa.string()).fill_null(""), _BLANK_IDS)
    return encoded.indices.to_numpy(), blank.to_numpy(zero_copy_only=False)
