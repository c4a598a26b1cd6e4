"""A window's background: a few basis images, and each frame's coefficients."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.picture import Picture, PictureFormat
from cleanplate.separation.canvas import Canvas
from cleanplate.separation.scaling import Shape, plane_zeros, view_shape
from cleanplate.separation.solve import Solution


@dataclass(frozen=True)
class Model:
    format: PictureFormat
    canvas: Canvas
    coefficients: np.ndarray  # frames x rank
    typical: np.ndarray  # the plate's coefficients
    basis: tuple[np.ndarray, ...]  # per plane, rank x height x width on the canvas
    view_basis: np.ndarray  # rank x 3 x height x width, at the size of a view
    noise: np.ndarray  # 2 x height x width: brightness and colour, at the size of a view
    solution: Solution
    activity: np.ndarray

    def view(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The background and its noise for one frame, at the size of a view."""
        shape = view_shape(self.format)
        background = np.tensordot(self.coefficients[index], self.view_basis, 1)
        return (
            self.canvas.seen_from(background, index, shape),
            self.canvas.seen_from(self.noise, index, shape),
        )

    def background(self, index: int) -> Picture:
        return self._picture(self.coefficients[index], index)

    def plate(self) -> Picture:
        """The background in its usual light, from the camera's usual place."""
        return self._picture(self.typical, self.canvas.typical)

    def _picture(self, coefficients: np.ndarray, index: int) -> Picture:
        depth = cv2.CV_8U if self.format.bits == 8 else cv2.CV_16U
        planes = tuple(
            self.canvas.seen_from(
                cv2.add(np.tensordot(coefficients, basis, 1), float(zero), dtype=depth), index, shape
            )
            for basis, zero, shape in zip(
                self.basis, plane_zeros(self.format), _plane_shapes(self.format), strict=False
            )
        )
        return Picture(planes, self.format)


def _plane_shapes(format: PictureFormat) -> list[Shape]:
    full = format.height, format.width
    half = (format.height + 1) // 2, (format.width + 1) // 2
    return [full, half, half] if format.layout == "yuv420" else [full] * 3
