"""A window's background: a few basis images, and each frame's coefficients."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cleanplate.core.picture import Picture, PictureFormat, Shape
from cleanplate.separation.background.basis import PlaneBasis, combined
from cleanplate.separation.background.solve import Solution
from cleanplate.separation.proxy import proxy_shape
from cleanplate.separation.registration.camera import Camera
from rpca_core.parallel import read_only


@dataclass(frozen=True)
class Canvas:
    """The empty scene at the size of a proxy, and how each frame sees it."""

    camera: Camera
    coefficients: np.ndarray  # frames x rank
    basis: np.ndarray  # rank x 3 x height x width
    noise: np.ndarray  # 3 x height x width: brighter, darker and colour
    solution: Solution
    boost: float = 1  # its values are a proxy's times this

    def seen_from(self, index: int, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
        """A frame's background and its noise."""
        lit = combined(self.coefficients[index], self.basis)
        return self.camera.to_frame(lit, index, shape), self.camera.to_frame(
            self.noise, index, shape
        )

    def low_rank(self, index: int, shape: Shape) -> np.ndarray:
        """A frame's column of L, as that frame sees it."""
        column = combined(self.solution.coefficients[index], self.solution.images)
        return self.camera.to_frame(column, index, shape) / self.boost


@dataclass(frozen=True)
class Model:
    """Plain data, which can be stored or sent to another process."""

    format: PictureFormat
    canvas: Canvas
    typical: np.ndarray  # the plate's coefficients
    basis: tuple[PlaneBasis, ...]  # the canvas's, at full size


class Backgrounds:
    """Draws a model. Frames in the same light and from the same viewpoint share one drawing."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._proxies = _Latest[tuple[np.ndarray, np.ndarray]]()
        self._pictures = _Latest[Picture]()
        self._canvases = _Latest[list[np.ndarray]]()

    def proxy(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The background and its noise for one frame, at the size of a proxy."""
        canvas = self.model.canvas
        draw = partial(canvas.seen_from, index, proxy_shape(self.model.format))
        return self._proxies.get(
            draw, canvas.coefficients[index].tobytes(), canvas.camera.viewpoint(index)
        )

    def picture(self, index: int) -> Picture:
        return self._picture(self.model.canvas.coefficients[index], index)

    def plate(self) -> Picture:
        """The background in its usual light, from the camera's usual place."""
        return self._picture(self.model.typical, self.model.canvas.camera.typical)

    def _picture(self, coefficients: np.ndarray, index: int) -> Picture:
        model, camera, light = self.model, self.model.canvas.camera, coefficients.tobytes()

        def draw() -> Picture:
            canvas = self._canvases.get(lambda: [b.plane(coefficients) for b in model.basis], light)
            pairs = zip(canvas, model.format.plane_shapes, strict=True)
            planes = (camera.to_frame(plane, index, shape) for plane, shape in pairs)
            return Picture(tuple(map(read_only, planes)), model.format)

        return self._pictures.get(draw, light, camera.viewpoint(index))


class _Latest[Drawing]:
    """The last thing drawn, for as long as what decides it stays the same."""

    _kept: tuple[Hashable, Drawing] | None = None

    def get(self, draw: Callable[[], Drawing], *decisive: Hashable) -> Drawing:
        kept = self._kept
        if kept is None or kept[0] != decisive:
            self._kept = kept = decisive, draw()
        return kept[1]
