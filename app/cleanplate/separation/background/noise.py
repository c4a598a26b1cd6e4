"""How far the scene strays from its background at each place, with nothing in front of it."""

import cv2
import numpy as np

from cleanplate.separation.background.basis import combined
from cleanplate.separation.measures import (
    BRIGHTER,
    COLOUR,
    DARKER,
    MOST_WOBBLE,
    Spread,
    edge_strength,
    with_wobble,
)
from cleanplate.separation.proxy import resized

_STRIDE = 4  # pixels of a proxy, over which residuals are averaged
_LANE = np.ones((15, 15), np.uint8)  # pixels of a proxy
_LEEWAY = 1.5  # times the noise that the surroundings or the calmest moments vouch for
_CALM, _EXTREME = 0.1, 0.92  # quantiles over the samples
_STRONGEST, _MOST = 0.95, 0.75  # quantiles of the edges, and of how far those tremble
_WORST_WOBBLE, _LEAST_WOBBLE = 6, 0.04  # times that; and a share of an edge's height
_RESTLESS = 0.4, 1  # grey levels of swell, between which a scene goes from calm to restless
_CROWDED = 0.25, 0.4  # shares of the time that a row is seen, from a crowd to none
_GRAIN_LEFT = 0.17  # share of the noise
_CRESTS = 2.5  # times what two thirds of a row reach
_MOST_GROWTH = 5  # times


def noise_of(
    proxies: np.ndarray, coefficients: np.ndarray, basis: np.ndarray, visible: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From the samples where they show the scene; and the same with room for waves."""
    spread, shape = Spread(proxies[0]), proxies.shape[2:]
    coarse = max(shape[0] // _STRIDE, 1), max(shape[1] // _STRIDE, 1)
    residuals, sizes = np.empty((2, len(proxies), *coarse), np.float32)
    edges = edge_strength(combined(np.median(coefficients, axis=0), basis))
    strongest, trembling = np.flatnonzero(edges >= np.quantile(edges[::2, ::2], _STRONGEST)), []
    for at, (proxy, weights) in enumerate(zip(proxies, coefficients, strict=True)):
        background = combined(weights, basis)
        spread.add(proxy, background, visible[at])
        residual = proxy[0] - background[0]
        trembling.append(np.abs(residual.take(strongest)) / (edges.take(strongest) + 1))
        residuals[at], sizes[at] = resized(residual, coarse), resized(np.abs(residual), coarse)
    wobble = _WORST_WOBBLE * np.quantile(np.quantile(trembling, _MOST, axis=1), _MOST)
    noise = with_wobble(
        _without_lanes(spread.noise(), sizes), edges, np.clip(wobble, _LEAST_WOBBLE, MOST_WOBBLE)
    )
    return noise, _with_waves(noise, residuals, visible)


def _without_lanes(noise: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Small, faint subjects pass for noise, but in a narrow lane and not all of the time."""
    broad = cv2.morphologyEx(noise[BRIGHTER], cv2.MORPH_OPEN, _LANE)
    calmest = np.quantile(sizes, _CALM, axis=0).astype(np.float32)
    most = _LEEWAY * np.maximum(broad, cv2.resize(calmest, broad.shape[::-1]))
    noise[:COLOUR] = np.minimum(noise[BRIGHTER], most)
    return noise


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
        waves = np.quantile(np.quantile(sign * residuals, 1 / 3, axis=2), _EXTREME, axis=0)
        noise[side] = np.clip(_CRESTS * by_row(waves), own, own * (1 + _MOST_GROWTH * restless))
    return noise
