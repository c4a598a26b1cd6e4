"""From each frame's few coefficients to the background's basis images, at any size."""

from collections.abc import Sequence

import cv2
import numpy as np

import rpca_core
from cleanplate.core.job import Job
from cleanplate.core.threads import each

_BAND_PIXELS = 32_768  # keeps a band of every sample in the processor's cache
_RIDGE = 8  # squared grey levels: a component must stand out from noise to be believed
_NO_RIDGE = 1e-6


def lift(
    planes: Sequence[np.ndarray] | np.ndarray,
    zero: float,
    coefficients: np.ndarray,
    visible: np.ndarray,
    job: Job,
) -> np.ndarray:
    """Regress each pixel of the sampled planes on their coefficients, where it is visible.

    `visible` is samples x rows x columns at any size. Returns rank x height x width.
    """
    height, width = planes[0].shape
    count, rank = coefficients.shape
    # Pixels seen in only one kind of light follow the overall brightness in the others.
    ridge = np.full(rank, _RIDGE, np.float32)
    ridge[0] = _NO_RIDGE
    source_rows = ((np.arange(height) + 0.5) * visible.shape[1] / height).astype(int)
    basis = np.empty((rank, height, width), np.float32)
    step = max(1, _BAND_PIXELS // width)

    def lift_band(top: int) -> None:
        band = slice(top, top + step)
        targets = np.empty((count, *basis[0, band].shape), np.float32)
        for target, plane in zip(targets, planes, strict=True):
            np.subtract(plane[band], np.float32(zero), out=target)
        rows, repeats = np.unique(source_rows[band], return_counts=True)
        coarse = visible[:, rows].reshape(-1, visible.shape[2]).view(np.uint8)
        weights = cv2.resize(coarse, (width, len(coarse)), interpolation=cv2.INTER_NEAREST_EXACT)
        weights = np.repeat(weights.reshape(count, -1, width), repeats, axis=1)
        basis[:, band] = rpca_core.weighted_least_squares(
            coefficients, targets.reshape(count, -1), weights.reshape(count, -1), ridge=ridge
        ).reshape(rank, -1, width)

    each(job, lift_band, range(0, height, step))
    return basis
