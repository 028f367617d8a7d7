"""One type for the IDs of all chunks, each of which was read as suited it alone."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


@dataclass
class IdType:
    _types: set[np.dtype[Any]] = field(default_factory=set)
    _width: int = 1

    def note(self, ids: NDArray[Any] | None) -> None:
        if ids is not None and len(ids):
            self._types.add(ids.dtype)
            longest = pc.max(pc.binary_length(pc.cast(pa.array(ids), pa.string()))).as_py()
            self._width = max(self._width, longest)

    def cast(self, ids: NDArray[Any] | None) -> NDArray[Any] | None:
        """Text has a fixed width, as FITS and HDF5 need."""
        if ids is None:
            return None
        common = np.result_type(*self._types or [ids.dtype])
        return ids.astype(common if common.kind in "iu" else f"U{self._width}")
