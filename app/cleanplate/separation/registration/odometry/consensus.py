"""The homography that most matches agree on. Points are in centred coordinates."""

import numpy as np

from cleanplate.separation.registration.poses import normalised

_DRAWS = np.random.default_rng(0).random((96, 3))  # triples of matches to try
_NARROWING = (2, 1.5, 1, 0.7)  # tolerances, one for each round of reweighting
_USUAL_DEFORMATION = 0.2  # of the distance moved
_RIDGE = 1e-7  # of a match's weight; it keeps matches in one line solvable
# Stretch, shear and perspective: what a homography does besides shifting, rolling and zooming.
_DEFORMATIONS = np.array(
    [
        [1, 0, 0, 0, -1, 0, 0, 0],
        [0, 1, 0, 1, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, 1, 0],
        [0, 0, 0, 0, 0, 0, 0, 1],
    ]
)


def leading_misses(
    points: np.ndarray, offsets: np.ndarray, votes: np.ndarray, tolerance: float
) -> np.ndarray:
    """How far each offset is from the affine field that wins the most votes (RANSAC)."""
    drawn = np.searchsorted(votes.cumsum(), _DRAWS * votes.sum())
    rows = np.column_stack([points, np.ones(len(points))])
    triples = rows[drawn]
    fields = np.linalg.solve(triples.mT @ triples + _RIDGE * np.eye(3), triples.mT @ offsets[drawn])
    squares = np.square(fields.mT @ rows.T - offsets.T).sum(axis=1)
    return np.sqrt(squares[(biweight(squares / tolerance**2) @ votes).argmax()])


def fitted(
    source: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    misses: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The homography of the matches that start with small `misses`, and every match's miss.

    It deforms the picture only as far as the matches demand, so that it holds where there are
    none: across a blank sky, say.
    """
    design = slopes(source, target).reshape(-1, 8)
    offsets = target - source
    distances = np.vecdot(offsets, offsets)
    for width in _NARROWING:
        kept = weights * biweight(np.square(misses / (width * tolerance)))
        noise, moved = kept @ misses**2, kept @ distances
        stiffness = noise / (noise + _USUAL_DEFORMATION**2 * moved + _RIDGE * tolerance**2)
        prior = stiffness * _DEFORMATIONS.T @ _DEFORMATIONS + _RIDGE * np.eye(8)
        weighted = design.T * kept.repeat(2)
        change = np.linalg.solve(weighted @ design + prior, weighted @ offsets.ravel())
        misses = np.hypot(*((design @ change).reshape(-1, 2) - offsets).T)
    return homography_of(change), misses


def slopes(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Points x 2 x 8: how a homography's entries, less the identity's, move each point."""
    rows = np.zeros((len(source), 2, 8))
    rows[:, 0, 0:2] = rows[:, 1, 3:5] = source
    rows[:, 0, 2] = rows[:, 1, 5] = 1
    rows[:, :, 6:] = -target[:, :, None] * source[:, None, :]
    return rows


def homography_of(change: np.ndarray) -> np.ndarray:
    entries = np.concatenate([change, np.zeros((*change.shape[:-1], 1))], axis=-1)
    return normalised(np.eye(3) + entries.reshape(*change.shape[:-1], 3, 3))


def biweight(squares: np.ndarray) -> np.ndarray:
    """Tukey's weights, of squared misses in units of the tolerance."""
    return np.square(np.maximum(1 - squares, 0))
