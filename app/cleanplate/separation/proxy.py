"""The small copies of a picture on which decisions are made.

A *proxy* is a float32 array, 3 x height x width: brightness (0 is black, 255 white) and two colour
differences centred on 0. It has about the same size whatever the source's resolution or depth.
"""

from functools import cache

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.picture import Picture, PictureFormat, Shape
from cleanplate.core.values import Region
from rpca_core.parallel import read_only

PROXY_PIXELS = 110_000  # about 440 x 250
# A lamp or a dead row in deep data may lie any distance beyond the working levels.
_LOWEST, _HIGHEST = np.float32(-1024), np.float32(2048)
_RGB_TO_PROXY = np.array(
    [[0.299, 0.587, 0.114], [-0.148, -0.291, 0.439], [0.439, -0.368, -0.071]], np.float32
)


def proxy_shape(format: PictureFormat) -> Shape:
    return shape_within(format, PROXY_PIXELS)


def shape_within(format: PictureFormat, pixels: int) -> Shape:
    scale = min(1.0, (pixels / format.pixels) ** 0.5)
    return max(1, round(format.height * scale)), max(1, round(format.width * scale))


def resized(plane: np.ndarray, shape: Shape) -> np.ndarray:
    """Like an area resize, but several times faster: OpenCV only vectorises exact halving."""
    height, width = shape
    while plane.shape[0] >= 2 * height or plane.shape[1] >= 2 * width:
        rows, columns = plane.shape
        half = (
            columns // 2 if columns >= 2 * width else columns,
            rows // 2 if rows >= 2 * height else rows,
        )
        plane = cv2.resize(plane, half)
    return plane if plane.shape == shape else cv2.resize(plane, (width, height))


def resized_proxy(proxy: np.ndarray, shape: Shape) -> np.ndarray:
    return np.stack([resized(plane, shape) for plane in proxy])


@cache
def to_proxy_colours(format: PictureFormat) -> np.ndarray:
    """The 3 x 3 matrix from stored values, less their zeros, to a proxy's."""
    mixes: dict[str, np.ndarray] = {"rgb": _RGB_TO_PROXY, "grey": np.diag([1, 0, 0])}
    return (mixes.get(format.layout, np.eye(3)) * 255 / format.contrast).astype(np.float32)


def proxy_of(picture: Picture, shape: Shape) -> np.ndarray:
    format = picture.format
    proxy = np.empty((3, *shape), np.float32)
    proxy[len(picture.planes) :] = 0
    gain = np.float32(255 / format.contrast)
    for out, plane, zero in zip(proxy, picture.planes, format.black, strict=False):
        side = _block_side(plane.shape, shape)
        out[:] = resized(_block_means(read_only(plane), side, np.float32(zero), gain), shape)
    return np.einsum("ck,khw->chw", _RGB_TO_PROXY, proxy) if format.layout == "rgb" else proxy


@cache
def _block_side(large: Shape, small: Shape) -> int:
    """The largest blocks that tile the picture and leave it at least as large as wanted."""
    sides = list(zip(large, small, strict=True))
    return next((n for n in (4, 2) if all(a % n == 0 and a >= n * b for a, b in sides)), 1)


@kernel
def _block_means(plane: np.ndarray, side: int, zero: np.float32, gain: np.float32) -> np.ndarray:
    """Reads one row at a time, which memory serves three times as fast as OpenCV's pairs."""
    means = np.empty((plane.shape[0] // side, plane.shape[1] // side), np.float32)
    sums = np.empty(means.shape[1], np.int32)
    share = np.float32(1 / side**2)
    for y in range(len(means)):
        sums[:] = 0
        for line in range(side * y, side * (y + 1)):
            row = plane[line]
            # A loop vectorises only if its stride is a constant.
            if side == 4:
                for x in range(len(sums)):
                    sums[x] += row[4 * x] + row[4 * x + 1] + row[4 * x + 2] + row[4 * x + 3]
            elif side == 2:
                for x in range(len(sums)):
                    sums[x] += row[2 * x] + row[2 * x + 1]
            else:
                for x in range(len(sums)):
                    sums[x] = row[x]
        for x in range(len(sums)):
            level = (np.float32(sums[x]) * share - zero) * gain
            means[y, x] = min(max(level, _LOWEST), _HIGHEST)
    return means


def region_slices(region: Region, shape: tuple[int, ...]) -> tuple[slice, slice]:
    height, width = shape
    return (
        slice(round(region.top * height), round(region.bottom * height)),
        slice(round(region.left * width), round(region.right * width)),
    )
