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
    prior: np.ndarray,
    job: Job,
) -> np.ndarray:
    """Regress each pixel of the sampled planes on their coefficients, where it is visible.

    `visible` is samples x rows x columns at any size. `prior` is a basis of that size, which holds
    where the samples say little. Returns rank x height x width.
    """
    height, width = planes[0].shape
    count, rank = coefficients.shape
    ridge = np.full(rank, _RIDGE, np.float32)
    ridge[0] = _NO_RIDGE
    # The prior is one more sample for each component.
    design = np.vstack([coefficients, np.diag(np.sqrt(ridge))])
    source_rows = ((np.arange(height) + 0.5) * visible.shape[1] / height).astype(int)
    basis = np.empty((rank, height, width), np.float32)
    for out, image, pull in zip(basis, prior, np.sqrt(ridge), strict=True):
        cv2.resize(image * pull, (width, height), out)
    step = max(1, _BAND_PIXELS // width)

    def lift_band(top: int) -> None:
        band = slice(top, top + step)
        targets = np.empty((count + rank, *basis[0, band].shape), np.float32)
        for target, plane in zip(targets, planes, strict=False):
            np.subtract(plane[band], np.float32(zero), out=target)
        targets[count:] = basis[:, band]
        rows, repeats = np.unique(source_rows[band], return_counts=True)
        coarse = np.pad(visible[:, rows], ((0, rank), (0, 0), (0, 0)), constant_values=True)
        coarse = coarse.reshape(-1, visible.shape[2]).view(np.uint8)
        weights = cv2.resize(coarse, (width, len(coarse)), interpolation=cv2.INTER_NEAREST_EXACT)
        weights = np.repeat(weights.reshape(len(design), -1, width), repeats, axis=1)
        basis[:, band] = rpca_core.weighted_least_squares(
            design, targets.reshape(len(design), -1), weights.reshape(len(design), -1)
        ).reshape(rank, -1, width)

    each(job, lift_band, range(0, height, step))
    return basis
