"""A window's background: a few basis images, and each frame's coefficients."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from cleanplate.picture import Picture, PictureFormat
from cleanplate.separation.basis import PlaneBasis, combined
from cleanplate.separation.canvas import Canvas
from cleanplate.separation.scaling import Shape, view_shape
from cleanplate.separation.solve import Solution
from rpca_core.parallel import read_only

_UNSEEN_CHANGE = 0.4  # grey levels, root mean square


class _Latest[Drawing]:
    """The last thing drawn, for as long as the arrays that decide it keep their values."""

    _kept: tuple[list[bytes], Drawing] | None = None

    def get(self, draw: Callable[[], Drawing], *decisive: np.ndarray) -> Drawing:
        kept, key = self._kept, [array.tobytes() for array in decisive]
        if kept is None or kept[0] != key:
            self._kept = kept = key, draw()
        return kept[1]


@dataclass
class Model:
    format: PictureFormat
    canvas: Canvas
    coefficients: np.ndarray  # frames x rank
    typical: np.ndarray  # the plate's coefficients
    basis: tuple[PlaneBasis, ...]  # on the canvas
    view_basis: np.ndarray  # rank x 3 x height x width, at the size of a view
    noise: np.ndarray  # 2 x height x width: brightness and colour, at the size of a view
    solution: Solution
    moving_cells: np.ndarray
    _views: _Latest[tuple[np.ndarray, np.ndarray]] = field(default_factory=_Latest, repr=False)
    _pictures: _Latest[Picture] = field(default_factory=_Latest, repr=False)
    _planes: _Latest[list[np.ndarray]] = field(default_factory=_Latest, repr=False)

    def __post_init__(self) -> None:
        # While the light holds, frames share one background, which is then drawn only once.
        levels = np.sqrt(np.square(self.view_basis).sum(axis=1).mean(axis=(1, 2)))
        self.coefficients = held = self.coefficients.copy()
        for index in range(1, len(held)):
            if np.linalg.norm((held[index] - held[index - 1]) * levels) < _UNSEEN_CHANGE:
                held[index] = held[index - 1]

    def view(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The background and its noise for one frame, at the size of a view."""
        coefficients, shape = self.coefficients[index], view_shape(self.format)

        def draw() -> tuple[np.ndarray, np.ndarray]:
            background = combined(coefficients, self.view_basis)
            return (
                self.canvas.seen_from(background, index, shape),
                self.canvas.seen_from(self.noise, index, shape),
            )

        return self._views.get(draw, coefficients, self.canvas.pose(index))

    def background(self, index: int) -> Picture:
        return self._picture(self.coefficients[index], index)

    def plate(self) -> Picture:
        """The background in its usual light, from the camera's usual place."""
        return self._picture(self.typical, self.canvas.typical)

    def _picture(self, coefficients: np.ndarray, index: int) -> Picture:
        def draw() -> Picture:
            whole = self._planes.get(partial(self._draw_planes, coefficients), coefficients)
            shapes = zip(whole, _plane_shapes(self.format), strict=False)
            planes = (read_only(self.canvas.seen_from(p, index, shape)) for p, shape in shapes)
            return Picture(tuple(planes), self.format)

        return self._pictures.get(draw, coefficients, self.canvas.pose(index))

    def _draw_planes(self, coefficients: np.ndarray) -> list[np.ndarray]:
        return [basis.plane(coefficients) for basis in self.basis]


def _plane_shapes(format: PictureFormat) -> list[Shape]:
    full = format.height, format.width
    half = (format.height + 1) // 2, (format.width + 1) // 2
    return [full, half, half] if format.layout == "yuv420" else [full] * 3
