"""A local file or an upload, as a stream of unpacked bytes.

Libraries are handed open files, never names, which some of them would take for addresses.
"""

import gzip
import io
import mmap
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from photoz_core.errors import Cancelled, InputError
from photoz_core.io.limits import MAX_UPLOAD_BYTES, Limits, limits_of_file

_BLOCK = 1 << 22


@dataclass(frozen=True)
class Upload:
    """A file that came through a browser. Its name is a label, and is never opened."""

    name: str
    data: bytes = field(repr=False)


def limits_for(source: str | Path | Upload) -> Limits:
    if isinstance(source, Upload):
        return limits_of_file(len(source.data), local=False)
    return limits_of_file(Path(source).expanduser().stat().st_size, local=True)


@contextmanager
def open_bytes(source: str | Path | Upload, name: str = "") -> Iterator[tuple[str, BinaryIO]]:
    """The file's name and a seekable stream of its content, gunzipped if need be.

    Whatever a parser raises inside the block becomes an `InputError` of one sentence.
    """
    name = name or (source.name if isinstance(source, Upload) else Path(source).name)
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(_opened(source))
            if peek(stream, 2) == b"\x1f\x8b":
                stream = stack.enter_context(_gunzipped(stream, name, limits_for(source)))
            if not peek(stream, 1):
                raise InputError(f"{name} is empty; give a table with one galaxy a row.")
            yield name, stream
    except (InputError, Cancelled, ImportError):
        raise
    except MemoryError as error:
        raise InputError(f"{name} does not fit in memory; save fewer rows or columns.") from error
    except PermissionError as error:
        raise InputError(f"{name} may not be read; change its permissions.") from error
    except Exception as error:  # each parser has its own ways to fail on a damaged file
        raise InputError(f"{name} is damaged or cut short; download or save it again.") from error


def peek(stream: BinaryIO, size: int) -> bytes:
    start = stream.read(size)
    stream.seek(0)
    return start


def buffer_of(stream: BinaryIO) -> bytes | mmap.mmap:
    """The whole content, without copying it."""
    if isinstance(stream, io.BytesIO):
        return stream.getvalue()
    return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def size_of(stream: BinaryIO) -> int:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size


def _opened(source: str | Path | Upload) -> BinaryIO:
    if isinstance(source, Upload):
        if len(source.data) > MAX_UPLOAD_BYTES:
            raise InputError(
                f"{source.name} is over the {MAX_UPLOAD_BYTES / 1e6:,.0f} MB that an upload may "
                "hold; save fewer rows or columns, or open it with `photoz serve FILE`."
            )
        return io.BytesIO(source.data)
    path = Path(source).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a catalogue file inside it.")
    if not path.is_file():
        raise InputError(f"There is no file {path}; check its name and folder.")
    return path.open("rb")


@contextmanager
def _gunzipped(packed: BinaryIO, name: str, limits: Limits) -> Iterator[BinaryIO]:
    """Unpacked to disk, so that a file that lies about its size costs no memory."""
    # The last four bytes declare the size, unless the file was cut short: deflate cannot pack
    # more than 1,032 times.
    size = size_of(packed)
    packed.seek(max(0, size - 4))
    declared = int.from_bytes(packed.read(4), "little")
    packed.seek(0)
    if limits.unpacked_bytes < declared <= 1032 * size:
        raise InputError(
            f"{name} is cut short or unpacks to more than {limits.unpacked_bytes / 1e6:,.0f} MB, "
            "the limit for a file of its size; download it again or save a part of it."
        )
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "unpacked")
        with gzip.GzipFile(fileobj=packed) as source, path.open("wb") as file:
            while block := source.read(_BLOCK):
                # Judged by what has been read so far, which stops a bomb early.
                so_far = limits_of_file(packed.tell(), local=True)
                for each in (limits, so_far):
                    each.check(name, size=file.tell() + len(block))
                file.write(block)
        with path.open("rb") as stream:
            if peek(stream, 2) == b"\x1f\x8b":  # astropy would unpack it again, without a limit
                raise InputError(f"{name} is gzipped twice; unpack it once.")
            yield stream
