"""The appearance that recurs most exactly, which is the scene's even where it is seldom seen."""

from collections.abc import Sequence

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Shape
from cleanplate.core.threads import each
from cleanplate.separation.measures import (
    local_quantile,
)
from cleanplate.separation.proxy import resized_proxy

_BLOCKS_ACROSS = 24
_BLOCK = 6  # pixels on a side at which blocks are compared
_SLIGHT = 4  # squared grey levels: differences that noise alone gives
_GRAINY = 40  # the same, up to which the scene is not taken to be restless
_LONG_APART = 0.25  # share of the samples
_BEST_MATCHES = 0.05  # share of the pairs
_AROUND = 7, 7  # blocks
_BLEND = 3  # times the squared distance of the winner's best matches, within which samples count
_FAR = 6  # times that; a sample further from the winner has no part in a block
_LEAST_WEIGHT = np.float32(1e-6)  # so that what no sample shows still has a value

SAMPLES_A_WITNESS = 16  # with more samples, it takes one more to agree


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
    near = np.sort(to_winner, axis=2)[..., min(count - 1, 1 + count // SAMPLES_A_WITNESS), None]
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
    usual = local_quantile(best, _AROUND, 1 / 2)[..., None]
    return np.maximum(2 * usual - _GRAINY, _SLIGHT)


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
