"""A Parquet file on disk, or a folder of them, read a chunk of rows at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from photoz_core.errors import InputError
from photoz_core.io.formats.parquet import as_table
from photoz_core.io.limits import LOCAL_LIMITS
from photoz_core.io.request import Request
from photoz_core.io.streams import open_bytes
from photoz_core.io.table import Table
from photoz_core.jobs import current_job

ENDINGS = (".parquet", ".parq", ".pq")
CHUNK_ROWS, CHUNK_VALUES = 100_000, 8_000_000
# Beyond either, the commands stream.
LARGE_ROWS, LARGE_VALUES = 1_000_000, 40_000_000


@dataclass(frozen=True, kw_only=True)
class ParquetSet:
    """`widths` are the numbers in one row of each column, which is more than one for lists."""

    name: str
    files: tuple[Path, ...]
    rows: int
    schema: pa.Schema
    widths: dict[str, float]

    @classmethod
    def at(cls, source: Any, *, folders_only: bool = False) -> Self | None:
        """None for a source of any other kind."""
        if not isinstance(source, str | Path):
            return None
        try:
            path = Path(source).expanduser()
            files = (
                _files_in(path)
                if path.is_dir()
                else [path] * (not folders_only and _is_parquet(path))
            )
        except (OSError, RuntimeError):  # whoever opens it next says why that fails
            return None
        if not files:
            return None
        rows, first = 0, None
        for file in files:
            with open_bytes(file) as (_, stream):
                metadata = pq.read_metadata(stream)
            first, rows = first if rows else metadata, rows + metadata.num_rows
        assert first is not None
        schema = first.schema.to_arrow_schema()
        name = path.resolve().name if path.is_dir() else path.name
        return cls(name=name, files=tuple(files), rows=rows, schema=schema, widths=_widths(first))

    def is_large(self, request: Request) -> bool:
        return self.rows > LARGE_ROWS or self.rows * self._width(request) > LARGE_VALUES

    def usual_chunk(self, request: Request) -> int:
        return max(min(CHUNK_ROWS, int(CHUNK_VALUES / self._width(request))), 1)

    def chunks(self, request: Request, rows: int | None, stage: str) -> Iterator[Table]:
        """The chunks depend on neither the files' sizes nor their row groups."""
        size = rows or self.usual_chunk(request)
        for place, loaded in enumerate(self._regrouped(request, size)):
            current_job().count(f"{stage}, chunk", place, -(-self.rows // size))
            current_job().report("Reading", 0)
            yield replace(as_table(self.name, self.schema, loaded), first_row=place * size)

    def read(self, request: Request, step: int = 1) -> Table:
        """Every `step`-th row."""
        LOCAL_LIMITS.check(self.name, rows=self.rows // step)
        parts, size = [], self.usual_chunk(request)
        for place, loaded in enumerate(self._regrouped(request, size)):
            current_job().report("Reading", place * size / max(self.rows, 1))
            rows = np.arange(-place * size % step, len(loaded), step)
            parts.append(loaded if step == 1 else loaded.take(rows))
            if request.head is not None:
                break
        return as_table(self.name, self.schema, self._joined(parts or [self.schema.empty_table()]))

    def _width(self, request: Request) -> float:
        used = request.select(self.name, self.schema.names)
        return max(sum(self.widths.get(name, 1) for name in used), 1)

    def _regrouped(self, request: Request, size: int) -> Iterator[pa.Table]:
        used, waiting = request.select(self.name, self.schema.names), []
        for part in (part for file in self.files for part in _parts(file, used, size)):
            waiting.append(part)
            if sum(map(len, waiting)) >= size:
                joined = self._joined(waiting)
                waiting = [joined.slice(size)]
                yield joined.slice(0, size)
        if sum(map(len, waiting)):
            yield self._joined(waiting)

    def _joined(self, parts: list[pa.Table]) -> pa.Table:
        try:
            return pa.concat_tables(parts, promote_options="permissive")
        except pa.ArrowException:
            raise InputError(
                f"The files of {self.name} hold different types in one column; save them alike."
            ) from None


def _is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _files_in(folder: Path) -> list[Path]:
    """Part 2 comes before part 10. Names that start with . or _ are other programs' records."""
    found = {
        file.relative_to(folder).as_posix(): file
        for file in folder.rglob("*")
        if file.suffix.lower() in ENDINGS and file.is_file()
    }
    names = [name for name in found if not re.search(r"(^|/)[._]", name)]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(24), name))
    return [found[name] for name in names]


def _widths(metadata: pq.FileMetaData) -> dict[str, float]:
    if not metadata.num_rows:
        return {}
    group = metadata.row_group(0)
    leaves = map(group.column, range(group.num_columns))
    return {
        leaf.path_in_schema.split(".list.")[0]: leaf.num_values / max(group.num_rows, 1)
        for leaf in leaves
    }


def _parts(file: Path, used: list[str], size: int) -> Iterator[pa.Table]:
    with open_bytes(file) as (name, stream):
        # With a buffer, Arrow reads a row group page by page and not all at once.
        reader = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        if missing := [column for column in used if column not in reader.schema_arrow.names]:
            raise InputError(
                f"{name} lacks the column '{missing[0]}' of the other files; remove it from "
                "the folder."
            )
        for batch in reader.iter_batches(size, columns=used):
            yield pa.Table.from_batches([batch])
