"""The guess and its noise, from samples in one light."""

from collections.abc import Sequence

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.threads import each
from cleanplate.separation.background.initialization.ghosts import without_ghosts
from cleanplate.separation.background.initialization.montage import montage
from cleanplate.separation.background.initialization.recurrence import SAMPLES_A_WITNESS, commonest
from cleanplate.separation.measures import Spread, distance

_HANDFUL = 12  # samples
OUT_OF_SIGHT = 1000  # grey levels: further than any sample that shows the pixel
_NEAR_REACH = 5, 5  # pixels of a proxy
_NEAR_FACTOR, _NEAR_MARGIN = 2, 4  # times the least distance, plus grey levels


def initialize(proxies: Sequence[np.ndarray], hidden: np.ndarray, job: Job) -> np.ndarray:
    """The empty scene, from evenly lit proxies in the order they were taken."""
    is_handful = len(proxies) <= _HANDFUL
    guess = montage(proxies, hidden) if is_handful else commonest(proxies, hidden, job)
    return guess if len(proxies) < 3 else without_ghosts(guess, proxies, hidden, job)


def settled(
    initial: np.ndarray, proxies: Sequence[np.ndarray], hidden: np.ndarray, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the noise of the proxies that are about as near to the initialization as any."""
    distances = np.empty((len(proxies), *initial.shape[1:]), np.float32)
    each(job, lambda p, out: cv2.blur(distance(p, initial), _NEAR_REACH, out), proxies, distances)
    np.copyto(distances, OUT_OF_SIGHT, where=hidden)
    coarse = np.sort(distances[:, ::2, ::2], axis=0)[min(2, len(proxies) // SAMPLES_A_WITNESS)]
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
