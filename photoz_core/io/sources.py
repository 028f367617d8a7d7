"""Files and tables in memory, opened as a `Table`. A file's content decides its format.

Libraries are handed open files, never names, which some of them would take for addresses.
"""

import io
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from photoz_core.errors import InputError
from photoz_core.io.streams import Upload, open_bytes
from photoz_core.io.table import DESCRIPTION_KEY, Table, Wanted
from photoz_core.io.text import read_text

# Text formats that describe their own columns, by their first line and astropy's name for them.
_DESCRIBED_TEXT = {r"# %ECSV": "ascii.ecsv", r"# +1 +[A-Z_]+\b.*\n# +\d+ ": "ascii.sextractor"}


def open_table(source: Any, wanted: Wanted) -> Table:
    if isinstance(source, str | Path | Upload):
        with open_bytes(source) as (name, stream):
            return _read_stream(stream, name, wanted)
    # Recognised by their attributes, so that neither library is imported for the other's table.
    if hasattr(source, "colnames"):
        return _from_astropy(source, "table", wanted)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _from_pandas(source, wanted)
    raise InputError(
        f"Cannot read a catalogue from a {type(source).__name__}; "
        "give a file name, a pandas DataFrame or an astropy Table."
    )


def _read_stream(stream: Any, name: str, wanted: Wanted) -> Table:
    start = stream.read(1024)
    stream.seek(0)
    if not start:
        raise InputError(f"{name} is empty; give a table with one galaxy a row.")
    if start.startswith(b"SIMPLE  ="):
        return _read_fits(stream, name, wanted)
    if start.startswith(b"PAR1"):
        return _read_parquet(stream, name, wanted)
    if start.startswith(b"\x89HDF"):
        return _read_hdf5(stream, name, wanted)
    if b"\0" in start or start.startswith((b"<?xml", b"%PDF")):
        raise InputError(
            f"{name} is not FITS, Parquet, HDF5 or a table in UTF-8 text; save it as one of these."
        )
    # A stray byte in a comment does no harm, and in a number it is refused later.
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as decoded:
        text = decoded.read()
    for first_line, text_format in _DESCRIBED_TEXT.items():
        if re.match(first_line, text):
            from astropy.table import Table as AstropyTable

            lines = text.split("\n")
            return _from_astropy(AstropyTable.read(lines, format=text_format), name, wanted)
    return read_text(text, name, wanted)


def _read_fits(stream: Any, name: str, wanted: Wanted) -> Table:
    from astropy.io import fits
    from astropy.table import Table as AstropyTable

    # Headers that bend the standard are common, and missing data raises an error anyway.
    with warnings.catch_warnings(action="ignore"), fits.open(stream) as units:
        tables = [unit for unit in units if isinstance(unit, fits.BinTableHDU | fits.TableHDU)]
        if not tables:
            raise InputError(f"{name} holds no table; give a whole FITS catalogue, not an image.")
        best = max(tables, key=lambda unit: sum(map(wanted, unit.columns.names)))
        return _from_astropy(AstropyTable.read(best, mask_invalid=False), name, wanted)


def _read_parquet(stream: Any, name: str, wanted: Wanted) -> Table:
    file = pq.ParquetFile(stream)
    names = file.schema_arrow.names
    loaded = file.read([column for column in names if wanted(column)])
    columns = dict(zip(loaded.column_names, loaded.columns, strict=True))
    description = (file.schema_arrow.metadata or {}).get(DESCRIPTION_KEY.encode(), b"")
    return Table(
        name=name, names=names, columns=columns, description=description.decode(errors="replace")
    )


def _read_hdf5(stream: Any, name: str, wanted: Wanted) -> Table:
    import h5py

    groups: dict[str, dict[str, Any]] = {}

    def collect(path: str, node: Any) -> None:
        # Virtual and external datasets keep their values in other files.
        if not isinstance(node, h5py.Dataset) or node.ndim != 1 or node.is_virtual or node.external:
            return
        if node.dtype.names:
            groups[path] = {column: node.fields(column) for column in node.dtype.names}
        else:
            group, _, column = path.rpartition("/")
            groups.setdefault(group or "/", {})[column] = node

    with h5py.File(stream, "r") as file:
        file.visititems(collect)  # follows hard links only, so never leaves the file
        useful = [path for path, group in groups.items() if sum(map(wanted, group)) >= 2]
        if len(useful) != 1:
            found = f"several tables ({', '.join(useful)})" if useful else "no table of photometry"
            raise InputError(f"{name} holds {found}; save one group with a dataset per column.")
        group = groups[useful[0]]
        columns = {column: data[:] for column, data in group.items() if wanted(column)}
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError(f"The columns of {name} differ in length; give each one value a galaxy.")
    return Table(name=name, names=list(group), columns=columns)


def _from_astropy(source: Any, name: str, wanted: Wanted) -> Table:
    used: Mapping[str, Any] = {
        column: source[column]
        for column in source.colnames
        if wanted(column) and source[column].ndim == 1
    }
    return Table(
        name=name,
        names=source.colnames,
        columns={
            column: np.ma.array(np.asarray(values), mask=getattr(values, "mask", np.ma.nomask))
            for column, values in used.items()
        },
        units={
            column: str(values.unit)
            for column, values in used.items()
            if getattr(values, "unit", None) is not None
        },
        description=str(getattr(source, "meta", {}).get(DESCRIPTION_KEY, "")),
    )


def _from_pandas(frame: Any, wanted: Wanted) -> Table:
    series = [(str(column), values) for column, values in frame.items()]
    if frame.index.name is not None and frame.index.name not in frame.columns:
        series.append((str(frame.index.name), frame.index))
    columns = {
        # Nullable integers would otherwise come out as floats, which round long IDs.
        column: values.to_numpy()
        if isinstance(values.dtype, np.dtype)
        else values.to_numpy(object, na_value=None)
        for column, values in series
        if wanted(column)
    }
    return Table(name="table", names=[column for column, _ in series], columns=columns)
