"""The places in a picture that can be found again, whatever the light."""

import cv2
import numpy as np

GRID = 12  # cells a side. Each has one landmark, so that no subject or caption holds many
FLAT = 128  # the texture where there is none
MARGIN = 6  # pixels at the picture's edge that hold no landmark
_LIGHT_REACH = 25  # pixels over which the light is taken to be even
_BLACK_LIFT = 16  # grey levels, so that noise in the dark is not magnified
_CORNER_SIDE = 5  # pixels
_WEAKEST_CORNER = 1.0  # squared texture levels a pixel


def texture_of(brightness: np.ndarray) -> np.ndarray:
    """The picture divided by its local mean, which a change of light leaves alone."""
    lifted = brightness + _BLACK_LIFT
    local = cv2.blur(lifted, (_LIGHT_REACH, _LIGHT_REACH))
    return cv2.divide(lifted, local, scale=FLAT, dtype=cv2.CV_8U)


def landmarks_of(texture: np.ndarray) -> np.ndarray:
    """The (x, y) of each cell's best corner, where it has one."""
    inner = np.array(texture.shape) - 2 * MARGIN
    rows, columns = inner // GRID
    if min(rows, columns) < 2:
        return np.empty((0, 2), np.float32)
    top, left = MARGIN + inner % GRID // 2
    strength = cv2.cornerMinEigenVal(cv2.blur(texture.astype(np.float32), (3, 3)), _CORNER_SIDE)
    grid = strength[top : top + rows * GRID, left : left + columns * GRID]
    cells = grid.reshape(GRID, rows, GRID, columns).swapaxes(1, 2).reshape(GRID**2, -1)
    cell_y, cell_x = np.divmod(np.arange(GRID**2), GRID)
    y, x = np.divmod(cells.argmax(axis=1), columns)
    points = np.column_stack([left + cell_x * columns + x, top + cell_y * rows + y])
    return points[cells.max(axis=1) > _WEAKEST_CORNER].astype(np.float32)


class Patches:
    """What a picture shows around some places."""

    def __init__(self, plane: np.ndarray, places: np.ndarray, reach: int) -> None:
        height, width = plane.shape
        x, y = np.clip(places.round(), reach, (width - reach - 1, height - reach - 1)).astype(int).T
        steps = np.arange(-reach, reach + 1)
        self._pixels = (y * width + x)[:, None] + np.add.outer(steps * width, steps).ravel()
        self.patches = self._read(plane)

    def likeness(self, plane: np.ndarray) -> np.ndarray:
        """Up to 1 for each place that another picture shows unchanged."""
        return np.vecdot(self._read(plane), self.patches)

    def _read(self, plane: np.ndarray) -> np.ndarray:
        patches = plane.take(self._pixels).astype(np.float32, copy=False)
        patches -= patches.mean(axis=1, keepdims=True)
        return patches / np.sqrt(np.vecdot(patches, patches) + 1)[:, None]
