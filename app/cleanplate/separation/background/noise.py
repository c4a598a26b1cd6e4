"""How far the scene strays from its background at each place, with nothing in front of it."""

import cv2
import numpy as np

from cleanplate.separation.background.basis import combined
from cleanplate.separation.measures import (
    BRIGHTER,
    DARKER,
    MEAN_TO_DEVIATION,
    Spread,
    local_quantile,
)
from cleanplate.separation.proxy import resized

_STRIDE = 4  # pixels of a proxy, at which neighbourhoods are summed up
_AROUND = 17  # of those, across a neighbourhood
_LEEWAY = 1.2  # times the noise that the neighbourhood or the calmest moments vouch for
_CALM, _EXTREME = 0.1, 0.92  # quantiles over the samples
_RESTLESS = 0.4, 1  # grey levels of swell, between which a scene goes from calm to restless
_CROWDED = 0.25, 0.4  # shares of the time that a row is seen, from a crowd to none
_GRAIN_LEFT = 0.17  # share of the noise
_CRESTS = 2  # times the median along a row
_MOST_GROWTH = 5  # times


def noise_of(
    proxies: np.ndarray, coefficients: np.ndarray, basis: np.ndarray, visible: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From the samples where they show the scene; and the same with room for waves."""
    spread, shape = Spread(proxies[0]), proxies.shape[2:]
    coarse = max(shape[0] // _STRIDE, 1), max(shape[1] // _STRIDE, 1)
    residuals, sizes = np.empty((2, len(proxies), *coarse), np.float32)
    for at, (proxy, weights) in enumerate(zip(proxies, coefficients, strict=True)):
        background = combined(weights, basis)
        spread.add(proxy, background, visible[at])
        residual = proxy[0] - background[0]
        residuals[at] = resized(residual, coarse)
        sizes[at] = resized(np.abs(residual), coarse)
    noise = spread.noise()

    # A faint, slow subject passes for noise, but only in its own place and not all of the time.
    around = local_quantile(resized(noise[BRIGHTER], coarse), (_AROUND, _AROUND), 0.5)
    calmest = MEAN_TO_DEVIATION * np.quantile(sizes, _CALM, axis=0).astype(np.float32)
    own = np.minimum(
        noise[BRIGHTER], _LEEWAY * cv2.resize(np.maximum(around, calmest), shape[::-1])
    )
    noise[BRIGHTER] = noise[DARKER] = own
    return noise, _with_waves(noise, residuals, visible)


def _with_waves(noise: np.ndarray, residuals: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """A wave passes for a subject, but it spans the picture, and the water is never calm."""
    own, noise = noise[BRIGHTER], noise.copy()

    def by_row(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values.astype(np.float32)[:, None], (1, len(own)))

    # A passer-by is out of the residuals' calmest third, and most of the grain is averaged out.
    swell = by_row(np.median(np.quantile(np.abs(residuals), 1 / 3, axis=0), axis=1))
    swell -= _GRAIN_LEFT * np.median(own, axis=1, keepdims=True)
    restless = np.interp(swell, _RESTLESS, (0, 1)).astype(np.float32)
    restless *= by_row(np.interp(visible.mean(axis=(0, 2)), _CROWDED, (0, 1)))
    for side, sign in (BRIGHTER, 1), (DARKER, -1):
        waves = np.quantile(np.median(sign * residuals, axis=2), _EXTREME, axis=0)
        noise[side] = np.clip(_CRESTS * by_row(waves), own, own * (1 + _MOST_GROWTH * restless))
    return noise
