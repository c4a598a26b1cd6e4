"""Taking out of a first guess the subjects that kept still long enough to get into it.

Where a sample differs from the guess, the one that has the outline holds the subject.
"""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.threads import each
from cleanplate.separation.measures import distance, edge_strength, grown, shrunk

_OUTLINE_LEAD = 0.15  # from -1, the outline is all the proxy's, to 1, it is all the guess's
_FAINT_EDGES = 10  # grey levels
_TOLERANCE, _TOLERATED_STEPS = 12, 4  # grey levels, plus so many of a calm pixel's steps
_CALM_MOMENTS, _CALM_PIXELS = 0.1, 0.25  # the shares of each that count as calm
_STRIDE = 8  # pixels between those whose steps are looked at
_GHOST_ROUNDS = 3  # one ghost may hide the outline of another
_SLIGHT_GHOST = 100  # pixels of a proxy
_AT_REST = 0.85  # share of a region that is as in the sample before or after
_GAP = 2  # pixels of a proxy that do not break a region
_MANY = 16  # samples; with more, it takes three witnesses and not two


def without_ghosts(
    guess: np.ndarray, proxies: Sequence[np.ndarray], hidden: np.ndarray, job: Job
) -> np.ndarray:
    """Takes the guess over. The proxies are evenly lit, and in the order they were taken."""
    steps = np.abs(np.diff([p[:, ::_STRIDE, ::_STRIDE] for p in proxies], axis=0)).sum(axis=1)
    calm_step = float(np.quantile(np.quantile(steps, _CALM_MOMENTS, axis=0), _CALM_PIXELS))
    tolerance = _TOLERANCE + _TOLERATED_STEPS * calm_step
    calm = each(job, lambda *pair: distance(*pair) < tolerance, proxies[:-1], proxies[1:])
    still = [np.logical_or.reduce(calm[max(0, i - 1) : i + 1]) for i in range(len(proxies))]
    for _ in range(_GHOST_ROUNDS):
        find = partial(_ghosts_revealed, guess, edge_strength(guess), tolerance)
        revealed = np.stack(each(job, find, proxies, hidden, still))
        votes = revealed.sum(axis=0, dtype=np.uint8)
        y, x = np.nonzero(votes >= 2 + (len(proxies) > _MANY))
        seen = np.stack([proxy[:, y, x] for proxy in proxies])
        witnesses = np.sort(np.where(revealed[:, None, y, x], seen, np.inf), axis=0)
        guess[:, y, x] = np.take_along_axis(witnesses, votes[y, x][None, None] // 2, axis=0)[0]
        if len(y) < _SLIGHT_GHOST:
            break
    return guess


def _ghosts_revealed(
    guess: np.ndarray,
    edges: np.ndarray,
    tolerance: float,
    proxy: np.ndarray,
    hidden: np.ndarray,
    still: np.ndarray,
) -> np.ndarray:
    """Regions where the proxy, at rest, differs from the guess, and the guess has the outline."""
    differs = ((distance(proxy, guess) > tolerance) & ~hidden).view(np.uint8)
    differs = shrunk(grown(differs, _GAP), _GAP)
    count, labels = cv2.connectedComponents(differs)
    regions = np.asarray(labels, np.int32)
    outline = np.flatnonzero(differs > shrunk(differs))
    ours, theirs = edges.take(outline), edge_strength(proxy).take(outline)
    lead = (ours - theirs) / (ours + theirs + _FAINT_EDGES)
    is_ghost = np.bincount(regions.take(outline), lead - _OUTLINE_LEAD, count) > 0
    inside = np.flatnonzero(differs.view(bool))
    is_ghost &= np.bincount(regions.take(inside), still.take(inside) - _AT_REST, count) >= 0
    return grown(is_ghost.take(regions).view(np.uint8), _GAP).view(bool) & ~hidden
