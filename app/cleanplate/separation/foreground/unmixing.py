"""The subject's own colour where it only partly covers the background."""

import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.picture import Picture, for_each_plane
from rpca_core.parallel import read_only

f32 = np.float32

_STRETCH = 64  # pixels; the background is not read where so many in a row are clear or solid
_FAINT = f32(0.005)  # squared opacity, under which the subject's colour would be mostly noise


def unmixed(frame: Picture, background: Picture, alpha: np.ndarray) -> Picture:
    """The frame, with the background taken out of the pixels that hold some of both."""
    planes, most = tuple(plane.copy() for plane in frame.planes), np.iinfo(frame.format.dtype).max
    alphas = for_each_plane(alpha, frame.format)
    for plane, behind, shares in zip(planes, background.planes, alphas, strict=True):
        _unmix(plane.ravel(), read_only(behind).ravel(), shares.ravel(), f32(most))
    return Picture(planes, frame.format)


@kernel
def _unmix(plane: np.ndarray, behind: np.ndarray, alpha: np.ndarray, most: f32) -> None:
    """F = I + (I - B)(1 - a) / a."""
    for start in range(0, len(plane), _STRETCH):
        stretch = range(np.uint64(start), np.uint64(min(start + _STRETCH, len(plane))))
        mixed = np.uint8(0)
        for at in stretch:
            mixed = np.uint8(
                mixed | np.uint8(alpha[at] + np.uint8(1))
            )  # 255 gives 0, and 0 gives 1
        if mixed > 1:
            for at in stretch:
                seen, share = f32(plane[at]), f32(alpha[at]) / f32(255)
                stride = (f32(1) - share) * share / (share**2 + _FAINT)
                own = seen + (seen - f32(behind[at])) * stride
                plane[at] = np.int32(min(max(own + f32(0.5), f32(0)), most))
