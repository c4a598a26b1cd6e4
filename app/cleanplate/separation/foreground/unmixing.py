"""The subject's own colour where it only partly covers the background."""

import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.picture import Picture
from rpca_core.parallel import read_only

f32 = np.float32
u64 = np.uint64

_STRETCH = 64  # pixels; the background is not read where so many in a row are clear or solid
_SHARES = np.linspace(0, 1, 256, dtype=f32)
# F = I + (I - B)(1 - a) / a, held back where a is so small that this would be noise.
_STRIDES = (1 - _SHARES) * _SHARES / (_SHARES**2 + f32(0.005))


def unmixed(frame: Picture, background: Picture, alpha: np.ndarray) -> Picture:
    """The frame, with the background taken out of the pixels that hold some of both."""
    planes = tuple(plane.copy() for plane in frame.planes)
    for plane, behind in zip(planes, background.planes, strict=True):
        _unmix(plane, read_only(behind), alpha, _STRIDES, f32(np.iinfo(plane.dtype).max))
    return Picture(planes, frame.format)


@kernel
def _unmix(
    plane: np.ndarray, behind: np.ndarray, alpha: np.ndarray, strides: np.ndarray, most: f32
) -> None:
    halved = u64(plane.size < alpha.size)
    height, width = alpha.shape
    for y in range(len(plane)):
        upper, lower = alpha[y << halved], alpha[min(((y + 1) << halved) - 1, height - 1)]
        for start in range(0, width, _STRETCH):
            first, stop = u64(start), u64(min(start + _STRETCH, width))
            mixed = np.uint8(0)
            for x in range(first, stop):
                # Adding 1 turns 255 into 0 and 0 into 1.
                mixed = np.uint8(mixed | np.uint8(upper[x] + np.uint8(1)))
            if mixed <= 1:
                continue
            for x in range(first >> halved, (stop + halved) >> halved):
                left, right = x << halved, min((x << halved) + halved, stop - u64(1))
                share = (upper[left] + upper[right] + lower[left] + lower[right] + 2) >> 2
                seen = f32(plane[y, x])
                own = seen + (seen - f32(behind[y, x])) * strides[share]
                plane[y, x] = min(max(own + f32(0.5), f32(0)), most)
