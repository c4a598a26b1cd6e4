"""A first guess at the empty scene, which tells the solver what to leave out.

The background is the appearance that recurs most exactly, even where it is seldom seen. A subject
that keeps very still passes that test too, and is caught by its outline.
"""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Shape
from cleanplate.core.threads import each
from cleanplate.separation.background.montage import montage
from cleanplate.separation.measures import (
    Spread,
    distance,
    edge_strength,
    grown,
    local_quantile,
    shrunk,
)
from cleanplate.separation.proxy import resized_proxy

_HANDFUL = 12  # samples
_BLOCKS_ACROSS = 24
_BLOCK = 6  # pixels on a side at which blocks are compared
_SLIGHT = 4  # squared grey levels: differences that noise alone gives
_LONG_APART = 0.25  # share of the samples
_BEST_MATCHES = 0.05  # share of the pairs
_AROUND = 7, 7  # blocks
_BLEND = 3  # times the squared distance of the winner's best matches, within which samples count
_FAR = 6  # times that; a sample further from the winner has no part in a block
_LEAST_WEIGHT = np.float32(1e-6)  # so that what no sample shows still has a value
OUT_OF_SIGHT = 1000  # grey levels: further than any sample that shows the pixel
_OUTLINE_LEAD = 0.15  # from -1, the outline is all the proxy's, to 1, it is all the guess's
_FAINT_EDGES = 10  # grey levels
_TOLERANCE, _TOLERATED_STEPS = 12, 4  # grey levels, plus so many of a calm pixel's steps
_CALM_MOMENTS, _CALM_PIXELS = 0.1, 0.25  # the shares of each that count as calm
_STRIDE = 8  # pixels between those whose steps are looked at
_GHOST_ROUNDS = 3  # one ghost may hide the outline of another
_SLIGHT_GHOST = 100  # pixels of a proxy
_AT_REST = 0.85  # share of a region that is as in the sample before or after
_GAP = 2  # pixels of a proxy that do not break a region
_SAMPLES_A_WITNESS = 16  # with more samples, it takes one more to agree
_NEAR_REACH = 5, 5  # pixels of a proxy
_NEAR_FACTOR, _NEAR_MARGIN = 2, 4  # times the least distance, plus grey levels


def initialize(proxies: Sequence[np.ndarray], hidden: np.ndarray, job: Job) -> np.ndarray:
    """The empty scene, from evenly lit proxies in the order they were taken."""
    is_handful = len(proxies) <= _HANDFUL
    initial = montage(proxies, hidden) if is_handful else commonest(proxies, hidden, job)
    if len(proxies) < 3:
        return initial
    steps = np.abs(np.diff([p[:, ::_STRIDE, ::_STRIDE] for p in proxies], axis=0)).sum(axis=1)
    calm_step = float(np.quantile(np.quantile(steps, _CALM_MOMENTS, axis=0), _CALM_PIXELS))
    tolerance = _TOLERANCE + _TOLERATED_STEPS * calm_step
    calm = each(job, lambda *pair: distance(*pair) < tolerance, proxies[:-1], proxies[1:])
    still = [np.logical_or.reduce(calm[max(0, i - 1) : i + 1]) for i in range(len(proxies))]
    for _ in range(_GHOST_ROUNDS):
        find = partial(_ghosts_revealed, initial, edge_strength(initial), tolerance)
        revealed = np.stack(each(job, find, proxies, hidden, still))
        votes = revealed.sum(axis=0, dtype=np.uint8)
        ghost = votes >= 2 + (len(proxies) > _SAMPLES_A_WITNESS)
        if not ghost.any():
            break
        y, x = ghost.nonzero()
        seen = np.stack([proxy[:, y, x] for proxy in proxies])
        witnesses = np.sort(np.where(revealed[:, None, y, x], seen, np.inf), axis=0)
        initial[:, ghost] = np.take_along_axis(witnesses, votes[ghost][None, None] // 2, axis=0)[0]
        if ghost.sum() < _SLIGHT_GHOST:
            break
    return initial


def settled(
    initial: np.ndarray, proxies: Sequence[np.ndarray], hidden: np.ndarray, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the noise of the proxies that are about as near to the initialization as any."""
    distances = np.empty((len(proxies), *initial.shape[1:]), np.float32)
    each(job, lambda p, out: cv2.blur(distance(p, initial), _NEAR_REACH, out), proxies, distances)
    np.copyto(distances, OUT_OF_SIGHT, where=hidden)
    coarse = np.sort(distances[:, ::2, ::2], axis=0)[min(2, len(proxies) // _SAMPLES_A_WITNESS)]
    near = _NEAR_FACTOR * cv2.resize(coarse, initial.shape[:0:-1]) + _NEAR_MARGIN
    close = distances <= np.maximum(np.minimum(near, OUT_OF_SIGHT - 1), distances.min(axis=0))
    mean = np.zeros_like(initial)
    for proxy, where in zip(proxies, close, strict=True):
        for total, plane in zip(mean, proxy, strict=True):
            cv2.accumulate(plane, total, where.view(np.uint8))
    mean /= close.sum(axis=0, dtype=np.uint8)
    spread = Spread(mean)
    for proxy, where in zip(proxies, close, strict=True):
        spread.add(proxy, mean, where)
    return mean, spread.noise()


def commonest(proxies: Sequence[np.ndarray], hidden: np.ndarray, job: Job) -> np.ndarray:
    """Each block's most repeated appearance, blended into its neighbours."""
    count, (_, height, width) = len(proxies), proxies[0].shape
    side = (height * width) ** 0.5 / _BLOCKS_ACROSS
    rows, columns = max(1, round(height / side)), max(1, round(width / side))
    small = each(
        job, lambda proxy: resized_proxy(proxy, (rows * _BLOCK, columns * _BLOCK)), proxies
    )
    shown = np.stack([_share_shown(mask, (rows, columns)) for mask in hidden], axis=2)
    apart = np.empty((rows, columns, count, count), np.float32)

    def compare(row: int) -> np.ndarray:
        band = np.stack([proxy[:, row * _BLOCK : (row + 1) * _BLOCK] for proxy in small])
        blocks = band.reshape(count, 3, _BLOCK, columns, _BLOCK).transpose(3, 0, 1, 2, 4)
        vectors = blocks.reshape(columns, count, -1)
        apart[row] = _mean_squared_distances(vectors)
        return vectors[..., : _BLOCK**2].var(axis=2)

    # Plain surfaces match by chance, so a match counts for more the more detail it has.
    detail = np.stack(each(job, compare, range(rows)))
    # A subject that lingers is like itself a moment later. The scene comes back after a long time.
    order = np.arange(count, dtype=np.float32)
    worth = np.minimum(np.abs(order - order[:, None]) / (_LONG_APART * count), 1)
    worth += np.finfo(np.float32).eps
    slight = _slight(apart, worth == worth.max())
    support = np.vecdot(worth / (apart + slight[..., None]), shown[:, :, None]) * shown
    support = np.log(support * np.sqrt(detail + slight))
    support += cv2.blur(support, (3, 3)).reshape(support.shape)

    winner = support.argmax(axis=2)[..., None, None]
    to_winner = np.take_along_axis(apart, winner, axis=2)[:, :, 0]
    # Among few samples the winner may have no close match, and then it does not decide alone.
    near = np.sort(to_winner, axis=2)[..., min(count - 1, 1 + count // _SAMPLES_A_WITNESS), None]
    weights = np.exp(-(np.minimum(to_winner / (_BLEND * near + _SLIGHT), _FAR) ** 2))
    weights /= weights.sum(axis=2, keepdims=True)
    blend, total = np.zeros_like(proxies[0]), np.zeros((height, width), np.float32)
    for proxy, mask, weight in zip(proxies, hidden, weights.transpose(2, 0, 1), strict=True):
        weight = cv2.resize(np.maximum(weight, _LEAST_WEIGHT), (width, height))
        weight[mask] *= _LEAST_WEIGHT**2
        blend += proxy * weight
        total += weight
    return blend / total


def _slight(apart: np.ndarray, is_long_apart: np.ndarray) -> np.ndarray:
    """For each block, how well the scene around it matches itself at best. Water never does."""
    best = np.quantile(apart[..., is_long_apart], _BEST_MATCHES, axis=2).astype(np.float32)
    return _SLIGHT + 2 * local_quantile(best, _AROUND, 1 / 2)[..., None]


def _share_shown(hidden: np.ndarray, blocks: Shape) -> np.ndarray:
    """Of each block."""
    if not hidden.any():
        return np.ones(blocks, np.float32)
    share = cv2.resize((~hidden).astype(np.float32), blocks[::-1], interpolation=cv2.INTER_AREA)
    return np.maximum(share, _LEAST_WEIGHT)


def _mean_squared_distances(vectors: np.ndarray) -> np.ndarray:
    """Between all pairs along the last axis but one."""
    vectors = vectors - vectors.mean(axis=-2, keepdims=True)
    products = vectors @ vectors.swapaxes(-1, -2).copy() / vectors.shape[-1]
    energy = np.einsum("...tt->...t", products)
    return np.maximum(energy[..., None] + energy[..., None, :] - 2 * products, 0)


def _ghosts_revealed(
    initial: np.ndarray,
    initial_edges: np.ndarray,
    tolerance: float,
    proxy: np.ndarray,
    hidden: np.ndarray,
    still: np.ndarray,
) -> np.ndarray:
    """Regions where the proxy, at rest, differs from the guess, and the guess has the outline."""
    differs = ((distance(proxy, initial) > tolerance) & ~hidden).view(np.uint8)
    differs = shrunk(grown(differs, _GAP), _GAP)
    count, labels = cv2.connectedComponents(differs)
    regions = np.asarray(labels, np.int32)
    outline = np.flatnonzero(differs > shrunk(differs))
    ours, theirs = initial_edges.take(outline), edge_strength(proxy).take(outline)
    lead = (ours - theirs) / (ours + theirs + _FAINT_EDGES)
    is_ghost = np.bincount(regions.take(outline), lead - _OUTLINE_LEAD, count) > 0
    inside = np.flatnonzero(differs.view(bool))
    is_ghost &= np.bincount(regions.take(inside), still.take(inside) - _AT_REST, count) >= 0
    return grown(is_ghost.take(regions).view(np.uint8), _GAP).view(bool) & ~hidden
