"""Weighted sums of basis images. BLAS would do them too, but wakes its threads each time."""

import numpy as np

from cleanplate.separation.kernels import kernel

_TILE = 4096  # sums that stay in the fastest cache
_UNBOUNDED = float(np.finfo(np.float32).max)
_MOST_STEPS = np.iinfo(np.int16).max


class PlaneBasis:
    """One plane's basis images, rank x height x width. Takes `images` over.

    Drawing is as slow as reading them, so they are kept in 16 bits where the plane has only 8.
    """

    def __init__(self, images: np.ndarray, zero: int, bits: int) -> None:
        self._zero, self._dtype = zero, np.dtype(f"uint{bits}")
        self._images, self._steps = images, np.ones(len(images), np.float32)
        if bits == 8:
            largest = np.maximum(images.max(axis=(1, 2)), -images.min(axis=(1, 2)))
            self._steps = np.maximum(largest, np.float32(1e-6)) / _MOST_STEPS
            images /= self._steps[:, None, None]
            self._images = np.rint(images, out=images).astype(np.int16)

    def plane(self, coefficients: np.ndarray) -> np.ndarray:
        out = np.empty(self._images.shape[1:], self._dtype)
        images, weights = self._images.reshape(len(self._images), -1), coefficients * self._steps
        _combine(weights, images, self._zero + 0.5, 0.0, 256.0**out.itemsize - 1, out.ravel())
        return out


def combined(coefficients: np.ndarray, images: np.ndarray) -> np.ndarray:
    out = np.empty(images.shape[1:], np.float32)
    _combine(
        coefficients, images.reshape(len(images), -1), 0.0, -_UNBOUNDED, _UNBOUNDED, out.ravel()
    )
    return out


@kernel
def _combine(
    weights: np.ndarray, images: np.ndarray, base: float, low: float, high: float, out: np.ndarray
) -> None:
    sums = np.empty(_TILE, np.float32)
    for start in range(0, len(out), _TILE):
        part = out[start : start + _TILE]
        sums[:] = base
        for k, weight in enumerate(weights):
            image = images[k, start : start + _TILE]
            for i in range(len(part)):
                sums[i] += weight * np.float32(image[i])
        for i in range(len(part)):
            part[i] = min(max(sums[i], np.float32(low)), np.float32(high))
