"""Delimited text: find the separator and the header, then let Arrow parse the rows.

Arrow refuses a row of the wrong width, where other parsers pad it and so shift its columns.
"""

import csv
import re
from dataclasses import dataclass
from itertools import islice
from statistics import mode

import pyarrow as pa
import pyarrow.csv

from photoz_core.errors import InputError
from photoz_core.io.table import Table, Wanted

_SEPARATORS = ("\t", ";", "|", ",", " ")  # a tie goes to the earlier; " " is any white space
_SAMPLE_LINES = 200
_NUMBER = re.compile(r"[-+−]?((\d+([.,]\d*)?|[.,]\d+)([ed][-+]?\d+)?|nan|inf)", re.IGNORECASE)
# A comment, a rule, a row of empty cells, or a spreadsheet's summary row.
_FILLER = r'[ \t]*#(?!N/A).*|[-=+` \t,;|"]*|(?i:"?(?:totals?|sum|mean|average):?"?[ \t,;|].*)'
_UNIT = re.compile(r"[(\[]?(mag|deg|[munµ]?jy|nmgy|nanomagg\w+)[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    separator: str
    decimal: str
    width: int
    header: re.Match[str] | None
    names: list[str]


def read_text(text: str, name: str, wanted: Wanted) -> Table:
    layout, header = _find_layout(text, name, wanted)
    # Files that were joined end to end repeat their header.
    skipped = rf"\n(?!\d)(?:{_FILLER}|{re.escape(header[0])})(?=\n|\Z)"
    body = re.sub(skipped, "", text[header.end() :])
    units = {}
    if first := re.match(r"\n(.*)", body):
        cells = _cells(first[1], layout.separator)
        if any(map(_UNIT.fullmatch, cells)) and not _numbers(cells):
            body = body[first.end() :]
            if len(cells) == layout.width:
                units = {c: unit.strip("()[]") for c, unit in zip(layout.names, cells, strict=True)}
    if layout.separator == " ":
        body = "\n".join([" ".join(line.split()) for line in body.split("\n")])
    return Table(
        name=name,
        names=layout.names,
        columns=_parse(body, layout, name, wanted),
        units=units,
        decimal=layout.decimal,
    )


def _parse(body: str, layout: _Layout, name: str, wanted: Wanted) -> dict[str, pa.ChunkedArray]:
    # Positions stand in for the names, which may be blank or repeated.
    used = {str(index): column for index, column in enumerate(layout.names) if wanted(column)}
    ragged = []

    def refuse(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "error"

    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode() + b"\n"),
            pyarrow.csv.ReadOptions(column_names=[str(index) for index in range(layout.width)]),
            pyarrow.csv.ParseOptions(delimiter=layout.separator, invalid_row_handler=refuse),
            # Read as text: guessing types would round long IDs and hide stray words.
            pyarrow.csv.ConvertOptions(
                include_columns=list(used) or ["0"],
                column_types=dict.fromkeys(used, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise InputError(
            f"{name} has {layout.width} columns, but the row that starts {ragged[0].text[:40]!r} "
            f"has {ragged[0].actual_columns}; mend or remove that row."
        ) from None
    if '"' in body and parsed.num_rows != body.count("\n"):
        raise InputError(f"{name} has a quotation mark that is not closed on its line; close it.")
    return {column: parsed[index] for index, column in used.items()}


def _find_layout(text: str, name: str, wanted: Wanted) -> tuple[_Layout, re.Match[str]]:
    lines = (line for line in re.finditer(".+", text) if not re.fullmatch(_FILLER, line[0]))
    sample = list(islice(lines, _SAMPLE_LINES))
    scored = [_try_separator(text, sample, separator, wanted) for separator in _SEPARATORS]
    layouts = [layout for _, layout in sorted(filter(None, scored), key=lambda pair: -pair[0])]
    if not layouts:
        raise InputError(
            f"{name} has no rows of numbers; give a table with one galaxy a row, "
            "as FITS, CSV, text, Parquet or HDF5."
        )
    for layout in layouts:
        if layout.header and len(layout.names) == layout.width:
            return layout, layout.header
    best = layouts[0]
    if best.header is None:
        raise InputError(f"{name} has no header; add a first line that names the columns.")
    raise InputError(
        f"The header of {name} has {len(best.names)} names over {best.width} columns; "
        "give every column exactly one name."
    )


def _try_separator(
    text: str, sample: list[re.Match[str]], separator: str, wanted: Wanted
) -> tuple[int, _Layout] | None:
    """How many numbers this separator finds in the sample, and the layout that it implies."""
    split = ((line, _cells(line[0], separator)) for line in sample)
    rows = [(line, cells) for line, cells in split if len(_numbers(cells)) >= 2]
    if not rows:
        return None
    width = mode(len(cells) for _, cells in reversed(rows))
    first_row = next(line for line, cells in rows if len(cells) == width)
    numbers = [number for _, cells in rows for number in _numbers(cells)]
    digits = "".join(numbers)
    decimal = "," if digits.count(",") > digits.count(".") else "."
    # Titles, comments and units may surround the header: it is the line that names the most.
    candidates = [
        (line, names)
        for line in re.finditer(".+", text[: first_row.start()])
        for names in _header_readings(line[0], separator)
    ]
    header, names = max(
        reversed(candidates),
        key=lambda pair: (len(pair[1]) == width, sum(map(wanted, pair[1]))),
        default=(None, []),
    )
    return len(numbers), _Layout(separator, decimal, width, header, names)


def _header_readings(line: str, separator: str) -> list[list[str]]:
    """A commented header need not use the rows' separator, and ANNz's gives types, as F:MAG_U."""
    commented = line.lstrip().startswith("#")
    line = line.lstrip(" ").lstrip("#") if commented else line
    readings = [_cells(line, mark) for mark in (_SEPARATORS if commented else [separator])]
    return [
        [re.sub(r"^[A-Z]{1,2}:", "", cell) for cell in cells]
        for cells in readings
        if any(cells) and len(_numbers(cells)) * 2 < len(cells)
    ]


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _numbers(cells: list[str]) -> list[str]:
    return [cell for cell in cells if _NUMBER.fullmatch(cell)]
