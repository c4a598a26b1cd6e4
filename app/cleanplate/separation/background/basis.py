"""Weighted sums of basis images. BLAS would do them too, but wakes its threads each time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.parking import Parked
from cleanplate.core.threads import is_huge
from rpca_core.parallel import read_only

_TILE = 4096  # sums that stay in the fastest cache
_UNBOUNDED = float(np.finfo(np.float32).max)
_MOST_STEPS = np.iinfo(np.int16).max


@dataclass(frozen=True)
class PlaneBasis:
    """One plane's basis images, rank x height x width, each in multiples of its step."""

    images: np.ndarray | Parked
    steps: np.ndarray
    black: int
    dtype: np.dtype  # of the plane

    @classmethod
    def of(cls, images: np.ndarray, black: int, dtype: np.dtype) -> Self:
        """Takes `images` over. Reading them is the cost of drawing, so 8-bit planes get 16 bits."""
        if dtype.itemsize > 1:
            return cls(_kept(images), np.ones(len(images), np.float32), black, dtype)
        largest = np.maximum(images.max(axis=(1, 2)), -images.min(axis=(1, 2)))
        steps = np.maximum(largest, np.finfo(np.float32).eps) / _MOST_STEPS
        images /= steps[:, None, None]
        return cls(_kept(np.rint(images, out=images).astype(np.int16)), steps, black, dtype)

    def plane(self, coefficients: np.ndarray) -> np.ndarray:
        images = read_only(np.asarray(self.images))
        out = np.empty(images.shape[1:], self.dtype)
        images, weights = images.reshape(len(images), -1), coefficients * self.steps
        _combine(
            weights, images, self.black + 0.5, 0.0, float(np.iinfo(self.dtype).max), out.ravel()
        )
        return out


def _kept(images: np.ndarray) -> np.ndarray | Parked:
    return Parked(images) if is_huge(images[0].size) else images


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
