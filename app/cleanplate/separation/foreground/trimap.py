"""Where opacity is in doubt, and what to expect there, worked out at the size of a proxy.

A pixel is I = aF + (1 - a)B. The background B is known, and the subject's colour F is close to its
mean nearby. So a is how far I lies from B towards that mean. The mask has its say where the two are
alike, or the subject is so varied that its mean says little.
"""

from typing import NamedTuple

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.separation.measures import BRIGHTER, COLOUR, DARKER

f32 = np.float32

CLEAR, SOLID, IN_DOUBT = range(3)
OUTER_REACH = 4  # pixels of a proxy outside the mask that hair and blur may reach
_INNER_REACH = f32(20)  # and inside it
_MATCHES = 8  # grey levels from the background
_RAMP = f32(1.5)  # pixels of a proxy over which the mask's own edge rises
_BIN = 4  # pixels of a proxy, in which the subject's colours are gathered
_FAR_BINS, _FAR_WEIGHT = (9, 9), 0.3
# The variance of F, for brightness and for colour: so many times that nearby, plus a floor.
_SPREAD, _VARIANCE_FLOORS = f32(3), (f32(300), f32(10))
_MASK_WEIGHT = f32(10)  # for a picture of a proxy's size; a larger one knows better
_MOST_ENLARGEMENT = 3  # past which it knows no better
_FIRMER_INSIDE, _FIRMER_OUTSIDE = f32(0.05), f32(0.3)  # for each squared pixel from the edge
_REJECTED = f32(0.5)  # what seems this opaque away from the mask was left out for a reason
_SLIGHT = f32(0.04)  # of opacity: so much at either end is noise
_ROUNDS = 3
_TINY = f32(1e-6)


class Comparison(NamedTuple):
    """A frame against its background, as proxies."""

    proxy: np.ndarray
    background: np.ndarray
    noise: np.ndarray
    boost: float  # by which all were multiplied


class Trimap(NamedTuple):
    """`terms` holds for each pixel the arguments of `opacity` that follow the two colours."""

    states: np.ndarray
    terms: np.ndarray


def trimap_of(
    mask: np.ndarray, comparison: Comparison, busy: tuple[slice, slice], enlargement: float
) -> Trimap:
    """For the `busy` rows and columns. The picture is `enlargement` times as wide as the proxy."""
    inside = mask[busy].copy()
    images, corner = comparison[:3], (busy[0].start, busy[1].start)
    contrast = _contrast(inside, *images[:2], corner)
    # A gap that shows the background is an edge too, though the mask may have closed over it.
    depth, height, firm_depth = (
        cv2.distanceTransform(part, cv2.DIST_L2, 3)
        for part in (inside, 1 - inside, (contrast > _MATCHES).view(np.uint8))
    )
    moments = _moments(contrast, firm_depth, comparison.proxy, corner)
    moments = cv2.GaussianBlur(moments, (3, 3), 0.5) + _FAR_WEIGHT * cv2.blur(moments, _FAR_BINS)
    weight = _MASK_WEIGHT / f32(min(enlargement, _MOST_ENLARGEMENT) ** 2)
    states, terms = _weigh(
        depth - height,
        firm_depth,
        moments[..., 1:] / (moments[..., :1] + _TINY),
        *images,
        corner,
        weight,
    )
    return Trimap(states, terms)


@kernel
def opacity(seen: tuple[f32, f32, f32], known: tuple[f32, f32, f32], terms: tuple[f32, ...]) -> f32:
    """The weighted least-squares a, from I and B."""
    mean_y, mean_u, mean_v, trust_y, trust_colour, firmness, expected, doubt = terms
    y, u, v = mean_y - known[0], mean_u - known[1], mean_v - known[2]
    along = trust_y * y * (seen[0] - known[0])
    along += trust_colour * (u * (seen[1] - known[1]) + v * (seen[2] - known[2]))
    length = trust_y * y * y + trust_colour * (u * u + v * v)
    share = (along + firmness * expected) / (length + firmness)
    return min(max((share - doubt) / (f32(1) - _SLIGHT - doubt), f32(0)), f32(1))


@kernel
def _contrast(
    inside: np.ndarray, proxy: np.ndarray, background: np.ndarray, corner: tuple[int, int]
) -> np.ndarray:
    """To the background; at least 1 inside the mask, and 0 outside."""
    contrast = np.zeros(inside.shape, np.float32)
    for row, column in zip(*inside.nonzero()):  # noqa: B905 (numba's zip takes no keywords)
        at = row + corner[0], column + corner[1]
        contrast[row, column] = _apart(_colour(proxy, *at), _colour(background, *at)) + f32(1)
    return contrast


@kernel
def _moments(
    contrast: np.ndarray, depth: np.ndarray, proxy: np.ndarray, corner: tuple[int, int]
) -> np.ndarray:
    """For each bin, weighted sums of 1, the three channels, and squared brightness and colour.

    Pixels that are deep inside and far from the background are the least likely to be mixed.
    """
    height, width = depth.shape
    sums = np.zeros((height // _BIN + 2, width // _BIN + 2, 6), np.float32)
    for row in range(height):
        for column in range(width):
            if contrast[row, column] == 0:
                continue
            y, u, v = _colour(proxy, row + corner[0], column + corner[1])
            weight = np.sqrt(min(depth[row, column], _INNER_REACH) + f32(0.3))
            weight *= contrast[row, column] ** 3
            for at, value in enumerate((f32(1), y, u, v, y * y, u * u + v * v)):
                sums[row // _BIN, column // _BIN, at] += weight * value
    return sums


@kernel
def _weigh(
    depth: np.ndarray,
    firm_depth: np.ndarray,
    means: np.ndarray,
    proxy: np.ndarray,
    background: np.ndarray,
    noise: np.ndarray,
    corner: tuple[int, int],
    mask_weight: f32,
) -> tuple[np.ndarray, np.ndarray]:
    states, terms = np.empty(depth.shape, np.uint8), np.empty((*depth.shape, 8), np.float32)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            is_inside = depth[row, column] > 0
            distance = abs(depth[row, column]) - f32(0.5)
            reach = _INNER_REACH if is_inside else f32(OUTER_REACH - 1)
            states[row, column] = is_inside
            if distance > reach + f32(3):
                continue
            at = row + corner[0], column + corner[1]
            y, u, v, squared, squared_colour = _between_bins(means, row, column)
            seen, known = _colour(proxy, *at), _colour(background, *at)
            grain = max(noise[BRIGHTER, at[0], at[1]], noise[DARKER, at[0], at[1]])
            rise = min(distance / _RAMP, f32(0.5))
            expected = f32(0.5) + (rise if is_inside else -rise)
            firmer = _FIRMER_OUTSIDE * distance**2
            firmer = _FIRMER_INSIDE * firm_depth[row, column] ** 2 if is_inside else firmer
            contrast = _apart((y, u, v), known)
            spread = _SPREAD * max(squared - y * y, f32(0)) + _VARIANCE_FLOORS[0]
            colour_spread = _SPREAD * max(squared_colour - u * u - v * v, f32(0)) / f32(2)
            colour_spread += _VARIANCE_FLOORS[1]
            firmness = mask_weight * (f32(1) + firmer)
            doubt = min(_SLIGHT + (f32(1) - expected) * grain / (contrast + f32(1)), f32(0.5))
            share = f32(1)
            for _ in range(_ROUNDS):  # the less of F a pixel holds, the less its variance matters
                trust = f32(1) / (grain**2 + f32(9) + share**2 * spread)
                colour_trust = noise[COLOUR, at[0], at[1]] ** 2 + f32(4) + share**2 * colour_spread
                found = y, u, v, trust, f32(1) / colour_trust, firmness, expected, doubt
                share = opacity(seen, known, found)
            for index, term in enumerate(found):
                terms[row, column, index] = term
            if distance < 1:
                states[row, column] = IN_DOUBT
            elif not is_inside and share > _REJECTED:
                terms[row, column, 5] = f32(1) / _SLIGHT**2
            elif distance < reach and abs(share - expected) > _SLIGHT:
                states[row, column] = IN_DOUBT
    return states, terms


@kernel
def _colour(proxy: np.ndarray, row: int, column: int) -> tuple[f32, f32, f32]:
    return proxy[0, row, column], proxy[1, row, column], proxy[2, row, column]


@kernel
def _apart(one: tuple[f32, f32, f32], other: tuple[f32, f32, f32]) -> f32:
    return abs(one[0] - other[0]) + abs(one[1] - other[1]) + abs(one[2] - other[2])


@kernel
def _between_bins(means: np.ndarray, row: int, column: int) -> tuple[f32, ...]:
    y, x = max(f32((row + 0.5) / _BIN - 0.5), f32(0)), max(f32((column + 0.5) / _BIN - 0.5), f32(0))
    top, left = int(y), int(x)
    down, across = y - f32(top), x - f32(left)

    def mixed(at: int) -> f32:
        upper = between(means[top, left, at], means[top, left + 1, at], across)
        return between(
            upper, between(means[top + 1, left, at], means[top + 1, left + 1, at], across), down
        )

    return mixed(0), mixed(1), mixed(2), mixed(3), mixed(4)


@kernel
def between(start: f32, end: f32, share: f32) -> f32:
    return start + share * (end - start)
