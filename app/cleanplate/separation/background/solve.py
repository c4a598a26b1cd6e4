"""Robust PCA on the thumbnails: how the background changes from frame to frame."""

from dataclasses import dataclass

import cv2
import numpy as np

import rpca_core
from cleanplate.core.job import Job
from cleanplate.separation.background.light import Light
from cleanplate.separation.background.samples import Samples
from cleanplate.separation.measures import grown

MOST_RANK = 8
_FRAMES_A_COMPONENT = 6
_TOLERANCE = 1e-3  # share of L; a fraction of a grey level
_SPARSE_SHARE = 0.4  # of the frames: the most in which robust PCA can tell a pixel is covered
_FAINTEST_CHANGE = 0.4  # grey levels, root mean square; fainter components are not worth lifting
_FAINTEST_TINT = 1.2  # grey levels, root mean square


@dataclass(frozen=True)
class Solution:
    """L = coefficients x images. The first coefficient is near 1; the rest are in grey levels."""

    images: np.ndarray  # rank x side x side
    coefficients: np.ndarray  # frames x rank
    spectrum: np.ndarray
    history: tuple
    converged: bool


def matrix_of(samples: Samples, initial: np.ndarray, noise: np.ndarray, light: Light) -> np.ndarray:
    """Each thumbnail's brightness as a column. What passes by is the solver's to find.

    A subject that stays, or a crowd, is not sparse, and the solver would take it into L. There the
    initialization stands in for it: left missing, such entries would be given invented values.
    """

    def suspects(index: int) -> np.ndarray:
        thumbnail = samples.thumbnails[index].astype(np.float32)
        return grown(light.unexplained(index, thumbnail, initial, noise))

    seen = np.array([~samples.unseen(index) for index in samples.indices])
    covered = np.sum([suspects(index) for index in samples.indices], axis=0, where=seen)
    crowded = covered > _SPARSE_SHARE * seen.sum(axis=0)
    brightness = np.array([thumbnail[0] for thumbnail in samples.thumbnails], np.float32)
    for index, out in enumerate(brightness):
        if crowded.any():
            cv2.copyTo(light.relit(index, initial)[0], suspects(index) & crowded, out)
        out[samples.unseen(index)] = np.nan
    return cv2.transpose(brightness.reshape(len(brightness), -1))


def solve(
    matrix: np.ndarray,
    size: tuple[int, ...],
    rank: int | None,
    job: Job,
    most_rank: int = MOST_RANK,
) -> Solution:
    """Split the grey thumbnails of that size, one column each. NaN is missing."""
    count = matrix.shape[1]
    result = rpca_core.altproj(
        matrix,
        rank and min(rank, *matrix.shape),
        max_rank=max(1, min(most_rank, count // _FRAMES_A_COMPONENT)),
        tol=_TOLERANCE,
        on_round=lambda _: job.check(),
    )
    images, coefficients = np.zeros((1, len(matrix))), np.ones((count, 1))
    if result.rank:  # else the clip is black
        strength = result.singular_values / np.sqrt(matrix.size)
        kept = result.rank if rank else max(1, int(np.sum(strength > _FAINTEST_CHANGE)))
        scale = np.maximum(strength[:kept], _TOLERANCE) * np.sqrt(count)
        scale[0] = np.sqrt(count) * np.copysign(1, result.right[0].sum())
        images = (result.left[:, :kept] * result.singular_values[:kept] / scale).T
        coefficients = result.right[:kept].T * scale
    return Solution(
        images.reshape(-1, *size).astype(np.float32, order="C"),
        coefficients.astype(np.float32, order="C"),
        np.sort(result.spectrum)[::-1],
        tuple(result.history),
        result.doubt is not rpca_core.Doubt.ROUNDS,  # real footage always leaves other doubts
    )


def with_tint(coefficients: np.ndarray, tint: np.ndarray) -> np.ndarray:
    """Add the changes of colour that the grey thumbnails' coefficients do not account for."""
    rest = tint - coefficients @ np.linalg.lstsq(coefficients, tint)[0]
    directions = np.linalg.eigh(rest.T @ rest).eigenvectors
    changes = (rest @ directions).astype(np.float32)
    return np.column_stack([coefficients, changes[:, changes.std(axis=0) > _FAINTEST_TINT]])
