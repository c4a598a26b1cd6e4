"""The filled pixels of one frame, kept as the square cells that its holes touch."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.picture import Picture
from rpca_core.parallel import read_only

_CELLS = 14_400  # in a picture, roughly
_SMALLEST_SIDE = 4  # pixels


@dataclass(frozen=True, eq=False)
class Patch:
    """Each cell's row and column, and for each plane its pixels: cells x side x side."""

    cells: np.ndarray
    blocks: tuple[np.ndarray, ...]


def patched(picture: Picture, patch: Patch) -> Picture:
    """The picture that the patch was made for, with its holes filled."""
    if not len(patch.cells):
        return picture
    planes = tuple(plane.copy() for plane in picture.planes)
    for plane, blocks in zip(planes, patch.blocks, strict=True):
        paste(read_only(blocks), read_only(patch.cells), plane)
    return Picture(planes, picture.format)


@dataclass(frozen=True, eq=False)
class Cells:
    """Some cells of a picture, and the nodes at their corners. Both are rows and columns."""

    shape: tuple[int, ...]  # of the picture
    side: int
    places: np.ndarray
    nodes: np.ndarray
    corners: np.ndarray  # for each cell, its nodes: top left, top right, bottom left, bottom right

    @classmethod
    def covering(cls, hole: np.ndarray, shape: tuple[int, ...]) -> Cells:
        """The cells that touch a small hole or the pixels next to it."""
        # Even, so that a cell holds whole chroma samples.
        side = max(_SMALLEST_SIDE, 2 * round((shape[0] * shape[1] / _CELLS) ** 0.5 / 2))
        counts = cv2.integral(hole.astype(np.uint8))
        for axis, (large, small) in enumerate(zip(shape, hole.shape, strict=True)):
            starts = np.arange(0, large, side)
            ends = counts.take((starts + side) * small // large + 2, axis, mode="clip")
            counts = ends - counts.take(starts * small // large - 1, axis, mode="clip")
        places = np.ascontiguousarray(np.argwhere(counts))
        stride = counts.shape[1] + 1
        numbers = (places @ [stride, 1])[:, None] + [0, 1, stride, stride + 1]
        nodes, corners = np.unique(numbers, return_inverse=True)
        nodes = np.column_stack(np.divmod(nodes, stride))
        return cls(shape, side, places, nodes, corners.astype(np.uint32))

    @property
    def points(self) -> np.ndarray:
        """The nodes' x and y, in shares of the picture."""
        return (self.nodes * self.side / self.shape)[:, ::-1].astype(np.float32, order="C")

    def side_in(self, plane: np.ndarray) -> int:
        return self.side // (1 if plane.shape == self.shape else 2)

    def at_nodes(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of a value over the cells that meet there."""
        return np.bincount(self.corners.ravel(), values.repeat(4)).astype(np.float32)

    def cut(self, image: np.ndarray, like: np.ndarray) -> np.ndarray:
        """Cells x pixels, as they lie in the plane `like`, from an image of any size."""
        side = self.side_in(like)
        rows, columns = map(_nearest, like.shape, image.shape, (side, side), strict=True)
        return _gather(read_only(image), rows, columns, self.places, side).reshape(-1, side * side)


@cache
def _nearest(length: int, other: int, beyond: int) -> np.ndarray:
    """For each pixel along a side, and some beyond it, the nearest on a side of another length."""
    centres = (np.arange(length + beyond) + 0.5) * other / length
    return np.minimum(centres, other - 1).astype(np.uint32)


@kernel
def _gather(
    image: np.ndarray, rows: np.ndarray, columns: np.ndarray, places: np.ndarray, side: int
) -> np.ndarray:
    blocks = np.empty((len(places), side, side), image.dtype)
    for cell in range(len(places)):
        top, left = places[cell, 0] * side, places[cell, 1] * side
        for y in range(side):
            for x in range(side):
                blocks[cell, y, x] = image[rows[top + y], columns[left + x]]
    return blocks


@kernel
def paste(blocks: np.ndarray, places: np.ndarray, plane: np.ndarray) -> None:
    side = blocks.shape[1]
    for cell in range(len(places)):
        top, left = places[cell, 0] * side, places[cell, 1] * side
        for y in range(min(side, plane.shape[0] - top)):
            for x in range(min(side, plane.shape[1] - left)):
                plane[top + y, left + x] = blocks[cell, y, x]
