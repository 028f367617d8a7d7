"""Vector columns, as one column for each element: MODELFLUX[0], MODELFLUX[1] and so on."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from photoz_core.io.limits import MAX_COLUMNS


class Element(NamedTuple):
    column: str
    position: int | None

    @property
    def name(self) -> str:
        return self.column if self.position is None else f"{self.column}[{self.position}]"

    def of(self, values: Any) -> Any:
        if self.position is not None:
            return values[:, self.position]
        return values[:, 0] if values.ndim == 2 else values


def elements(cell_shapes: Iterable[tuple[str, tuple[int, ...]]]) -> list[Element]:
    """Images in a cell are left out, and so is a vector too long to list, such as a spectrum."""
    shapes = list(cell_shapes)
    room = MAX_COLUMNS - len(shapes)
    found = []
    for column, shape in shapes:
        if shape in ((), (1,)):
            found.append(Element(column, None))
        elif len(shape) == 1 and shape[0] <= room:
            room -= shape[0]
            found += [Element(column, position) for position in range(shape[0])]
    return found
