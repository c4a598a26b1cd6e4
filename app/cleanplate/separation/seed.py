"""A first guess at the empty scene, which tells the solver what to leave out.

The background is the appearance that recurs most exactly, even where it is seldom seen. A subject
that keeps very still passes that test too, and is caught by its outline.
"""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from cleanplate.job import Job
from cleanplate.separation.measures import Spread, distance, edge_strength
from cleanplate.separation.morphology import grown, shrunk
from cleanplate.separation.scaling import resized_view
from cleanplate.separation.threads import each

_BLOCKS_ACROSS = 24
_BLOCK = 6  # pixels on a side at which blocks are compared
_SLIGHT = 4  # squared grey levels: differences that noise alone gives
_OUTLINE_LEAD = 0.15  # from -1, the outline is all the view's, to 1, it is all the seed's


def find_seed(views: Sequence[np.ndarray], job: Job) -> np.ndarray:
    """The empty scene, from evenly lit views in the order they were taken."""
    seed = commonest(views, job)
    if len(views) < 3:
        return seed
    steps = np.abs(np.diff([view[:, ::8, ::8] for view in views], axis=0)).sum(axis=1)
    smallest_steps = np.quantile(steps, 0.1, axis=0)
    tolerance = 12 + 4 * float(np.quantile(smallest_steps, 0.25))
    calm = each(job, lambda *pair: distance(*pair) < tolerance, views[:-1], views[1:])
    still = [np.logical_or.reduce(calm[max(0, i - 1) : i + 1]) for i in range(len(views))]
    for _ in range(3):
        find = partial(_ghosts_revealed, seed, edge_strength(seed), tolerance)
        revealed = np.stack(each(job, find, views, still))
        votes = revealed.sum(axis=0, dtype=np.uint8)
        ghost = votes >= (3 if len(views) > 16 else 2)
        if not ghost.any():
            break
        y, x = ghost.nonzero()
        seen = np.stack([view[:, y, x] for view in views])
        witnesses = np.sort(np.where(revealed[:, None, y, x], seen, np.inf), axis=0)
        seed[:, ghost] = np.take_along_axis(witnesses, votes[ghost][None, None] // 2, axis=0)[0]
        if ghost.sum() < 100:
            break
    return seed


def settled(
    seed: np.ndarray, views: Sequence[np.ndarray], job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the noise of the views that are about as near to the seed as any."""
    distances = np.empty((len(views), *seed.shape[1:]), np.float32)
    each(job, lambda view, out: cv2.blur(distance(view, seed), (5, 5), out), views, distances)
    coarse = np.sort(distances[:, ::2, ::2], axis=0)[min(2, len(views) // 16)]
    near = cv2.resize(coarse, seed.shape[:0:-1])
    close = distances <= np.maximum(2 * near + 4, distances.min(axis=0))
    mean = np.zeros_like(seed)
    for view, where in zip(views, close, strict=True):
        for total, plane in zip(mean, view, strict=True):
            cv2.accumulate(plane, total, where.view(np.uint8))
    mean /= close.sum(axis=0, dtype=np.uint8)
    spread = Spread(mean)
    for view, where in zip(views, close, strict=True):
        spread.add(view, mean, where)
    return mean, spread.noise()


def commonest(views: Sequence[np.ndarray], job: Job) -> np.ndarray:
    """Each block's most repeated appearance, blended into its neighbours."""
    count, (_, height, width) = len(views), views[0].shape
    side = (height * width) ** 0.5 / _BLOCKS_ACROSS
    rows, columns = max(1, round(height / side)), max(1, round(width / side))
    small = each(job, lambda view: resized_view(view, (rows * _BLOCK, columns * _BLOCK)), views)
    apart = np.empty((rows, columns, count, count), np.float32)

    def support_in(row: int) -> np.ndarray:
        band = np.stack([view[:, row * _BLOCK : (row + 1) * _BLOCK] for view in small])
        blocks = band.reshape(count, 3, _BLOCK, columns, _BLOCK).transpose(3, 0, 1, 2, 4)
        vectors = blocks.reshape(columns, count, -1)
        apart[row] = _mean_squared_distances(vectors)
        # Plain surfaces match by chance, so a match counts for more the more detail it has.
        detail = vectors[..., : _BLOCK**2].var(axis=2)
        closeness = 1 / (apart[row] + _SLIGHT)
        closeness[:, np.arange(count), np.arange(count)] = 1e-9
        return np.log(closeness.sum(axis=2) * np.sqrt(detail + _SLIGHT))

    support = np.stack(each(job, support_in, range(rows)))
    support += cv2.blur(support, (3, 3)).reshape(support.shape)

    winner = support.argmax(axis=2)[..., None, None]
    to_winner = np.take_along_axis(apart, winner, axis=2)[:, :, 0]
    near = np.sort(to_winner, axis=2)[..., min(count - 1, 1 + count // 16), None]
    weights = np.exp(-(np.minimum(to_winner / (3 * near + _SLIGHT), 6) ** 2))
    weights /= weights.sum(axis=2, keepdims=True)
    blend = np.zeros_like(views[0])
    for view, weight in zip(views, weights.transpose(2, 0, 1), strict=True):
        blend += view * cv2.resize(weight, (width, height))
    return blend


def _mean_squared_distances(vectors: np.ndarray) -> np.ndarray:
    """Between all pairs along the last axis but one."""
    vectors = vectors - vectors.mean(axis=-2, keepdims=True)
    products = vectors @ vectors.swapaxes(-1, -2).copy() / vectors.shape[-1]
    energy = np.einsum("...tt->...t", products)
    return np.maximum(energy[..., None] + energy[..., None, :] - 2 * products, 0)


def _ghosts_revealed(
    seed: np.ndarray, seed_edges: np.ndarray, tolerance: float, view: np.ndarray, still: np.ndarray
) -> np.ndarray:
    """Regions where the view, at rest, differs from the seed, and the seed has the outline."""
    differs = (distance(view, seed) > tolerance).view(np.uint8)
    differs = shrunk(grown(differs, 2), 2)
    count, labels = cv2.connectedComponents(differs)
    regions = np.asarray(labels, np.int32)
    outline = np.flatnonzero(differs > shrunk(differs))
    ours, theirs = seed_edges.take(outline), edge_strength(view).take(outline)
    lead = np.bincount(regions.take(outline), (ours - theirs) / (ours + theirs + 10), count)
    length = np.bincount(regions.take(outline), minlength=count)
    inside = np.flatnonzero(differs.view(bool))
    restless = np.bincount(regions.take(inside), 0.85 - still.take(inside), count) > 0
    is_ghost = (lead > _OUTLINE_LEAD * length) & (length >= 4) & ~restless
    if not is_ghost.any():
        return np.zeros(differs.shape, bool)
    return grown(is_ghost.take(regions).view(np.uint8), 2).view(bool)
