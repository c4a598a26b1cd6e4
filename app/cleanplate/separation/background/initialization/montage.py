"""The empty scene from a handful of pictures: each part whole from one that shows it empty.

With so few, dark coats match each other by chance, and a place may be empty only once. But the
scene's edges are in other pictures too, a subject's are its own, and a seam can only pass unseen
where two pictures agree (as in Agarwala and others' photomontage).
"""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.separation.measures import distance
from cleanplate.separation.proxy import resized

_CELL = 3  # pixels of a proxy that take one picture
_PATCH = 7, 7  # pixels of a proxy over which edges are compared
_FAINT = 4  # squared grey levels a pixel: an edge that counts half
_SHARED = 0.4  # likeness of two pictures' edges, from which they speak for the scene
_UNLIKE = 30  # grey levels at which two pictures are plainly different
_LONELY, _SEAM, _UNSEEN = 0.1, 2, 100  # costs for a cell, against 1 for an edge of its own
_SWEEPS = 6


def montage(proxies: Sequence[np.ndarray], hidden: np.ndarray) -> np.ndarray:
    count, (height, width) = hidden.shape[0], hidden.shape[1:]
    cells = -(-height // _CELL), -(-width // _CELL)
    slopes = [[cv2.Sobel(p[0], -1, x, 1 - x, scale=1 / 8) for x in range(2)] for p in proxies]
    energy = [cv2.blur(down**2 + across**2, _PATCH) for down, across in slopes]
    likeness = np.zeros((count, *cells), np.float32)
    apart = np.zeros((*cells, count, count), np.float32)
    for i, j in combinations(range(count), 2):
        both = ~hidden[i] & ~hidden[j]
        shared = cv2.blur(slopes[i][0] * slopes[j][0] + slopes[i][1] * slopes[j][1], _PATCH)
        alike = resized(2 * shared * both / (energy[i] + energy[j] + 1), cells)
        likeness[[i, j]] = np.maximum(likeness[[i, j]], alike)
        gap = resized(distance(proxies[i], proxies[j]), cells) / _UNLIKE
        apart[..., i, j] = apart[..., j, i] = np.minimum(gap, 1) ** 2
    strength = np.stack([resized(e / (e + _FAINT), cells) for e in energy])
    unseen = np.stack([resized(mask.astype(np.float32), cells) for mask in hidden])
    costs = np.moveaxis(strength * (1 - likeness / _SHARED).clip(-1) + _UNSEEN * unseen, 0, -1)
    costs = costs + _LONELY * (apart + np.eye(count, dtype=np.float32)).min(axis=-1)
    chosen = _cheapest(np.ascontiguousarray(costs), _SEAM * apart)
    chosen = cv2.resize(chosen, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.take_along_axis(np.stack(proxies), chosen[None, None].astype(int), axis=0)[0]


def _cheapest(costs: np.ndarray, seams: np.ndarray) -> np.ndarray:
    """A picture for each cell, by tree-reweighted message passing (Kolmogorov)."""
    messages = np.zeros((4, *costs.shape), np.float32)
    for _ in range(_SWEEPS):
        for step in 1, -1:
            _sweep(costs, seams, messages, step)
    return (costs + messages.sum(axis=0)).argmin(axis=-1).astype(np.uint8)


@kernel
def _sweep(costs: np.ndarray, seams: np.ndarray, messages: np.ndarray, step: int) -> None:
    """Each cell tells its next neighbours what their choices would cost it.

    `messages` holds what has come from above, the left, below and the right.
    """
    height, width, count = costs.shape
    onward, back = (0, 2) if step > 0 else (2, 0)
    for y in np.arange(height)[::step]:
        for x in np.arange(width)[::step]:
            belief = (costs[y, x] + messages[:, y, x].sum(axis=0)) / 2
            for axis, (row, column) in enumerate(((y + step, x), (y, x + step))):
                if 0 <= row < height and 0 <= column < width:
                    own, sent = (
                        belief - messages[back + axis, y, x],
                        messages[onward + axis, row, column],
                    )
                    for theirs in range(count):
                        least = own[theirs]
                        for ours in range(count):
                            seam = seams[y, x, ours, theirs] + seams[row, column, ours, theirs]
                            least = min(least, own[ours] + seam)
                        sent[theirs] = least
                    sent -= sent.min()
