"""Robust PCA on the thumbnails: how the background changes from frame to frame."""

from dataclasses import dataclass

import cv2
import numpy as np

import rpca_core
from cleanplate.job import Job
from cleanplate.separation.light import Light, unexplained

MOST_RANK = 5
_FAINTEST_CHANGE = 0.25  # grey levels, root mean square; fainter components are not worth lifting


@dataclass(frozen=True)
class Solution:
    """L = images x coefficients. The first coefficient is near 1; the rest are in grey levels."""

    images: np.ndarray  # rank x side x side
    coefficients: np.ndarray  # frames x rank
    spectrum: np.ndarray
    history: tuple
    converged: bool


def suspects(thumbnails: np.ndarray, seed: np.ndarray, noise: np.ndarray, light: Light) -> np.ndarray:
    """Where each thumbnail may show something other than the scene."""
    found = np.empty((len(thumbnails), *seed.shape[1:]), bool)
    for out, thumbnail, gain, unevenness in zip(
        found, thumbnails, light.gain, light.unevenness, strict=True
    ):
        out[:] = cv2.dilate(unexplained(thumbnail, seed, noise, gain, unevenness).view(np.uint8), None)
    return found


def solve(
    brightness: np.ndarray, hidden: np.ndarray, light: Light, rank: int | None, job: Job
) -> Solution:
    """Split the thumbnails, one column each, with the `hidden` entries missing."""
    count = len(brightness)
    matrix = np.where(hidden, np.float32(np.nan), brightness).reshape(count, -1).T
    result = rpca_core.altproj(
        matrix,
        rank and min(rank, *matrix.shape),
        max_rank=max(1, min(MOST_RANK, count // 3)),
        on_round=lambda _: job.check(),
    )
    strength = result.singular_values / np.sqrt(matrix.size)
    kept = result.rank if rank else max(1, int(np.sum(strength > _FAINTEST_CHANGE)))
    seen = 1 - hidden.mean(axis=(1, 2)) > 0.1
    if result.rank == 0 or not seen.any():
        images = np.median(brightness, axis=0).reshape(-1, 1)
        coefficients = light.gain[:, None]
    else:
        scale = strength[:kept] * np.sqrt(count)
        scale[0] = 1 / np.median(result.right[0, seen])
        images = (result.left * result.singular_values)[:, :kept] / scale
        # A frame that is almost wholly covered takes its light from its neighbours.
        order = np.arange(count)
        coefficients = scale * np.column_stack(
            [np.interp(order, order[seen], row[seen]) for row in result.right[:kept]]
        )
    return Solution(
        images.T.reshape(-1, *brightness.shape[1:]).astype(np.float32),
        coefficients.astype(np.float32),
        result.spectrum,
        tuple(result.history),
        result.converged,
    )
