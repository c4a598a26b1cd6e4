"""Where opacity is in doubt, and what to expect there, worked out at the size of a proxy.

A pixel is I = aF + (1 - a)B. The background B is known, and the subject's colour F is close to its
mean nearby. So a is how far I lies from B towards that mean. The mask has its say where the two are
alike, or the subject is so varied that its mean says little.
"""

from typing import NamedTuple

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.separation.measures import BRIGHTER, COLOUR, DARKER, distance

f32 = np.float32

CLEAR, SOLID, IN_DOUBT = range(3)
TERMS = 8
OUTER_REACH = 4  # pixels of a proxy outside the mask that hair and blur may reach
_INNER_REACH = f32(24)  # and inside it
_MATCHES = 7  # grey levels from the background, beyond the noise
_RAMP = f32(1.5)  # pixels of a proxy over which the mask's own edge rises
_BIN = 4  # pixels of a proxy, in which the subject's colours are gathered
_FAR_BINS, _FAR_WEIGHT = (9, 9), 0.3
# The variance of F, for brightness and for colour: so many times that nearby, plus a floor.
_SPREAD, _VARIANCE_FLOORS = f32(3), (f32(300), f32(10))
_GRAIN_FLOORS = f32(9), f32(9)  # added to the variance of the noise
_MASK_WEIGHT = f32(10)  # for a picture of a proxy's size; a larger one knows better
_MOST_ENLARGEMENT = 3  # past which it knows no better
# That weight grows with the squared distance from a gap, from the mask's edge inwards and outwards,
# and with the squared misfit.
_FIRMER_INSIDE, _FIRMER_DEEP, _FIRMER_OUTSIDE = f32(0.04), f32(0.03), f32(0.3)
_FIRMER_MISFIT = f32(0.5)
_FIRMER_SMALL, _LARGE = f32(30), f32(0.3)  # times; a share of the far bins
_REJECTED = f32(0.5)  # what seems this opaque away from the mask was left out for a reason
_IMMOVABLE = f32(500)  # the weight of the mask there
_SLIGHT = f32(0.04)  # of opacity: so much at either end is noise
_ROUNDS = 3
_RUN = 256  # pixels
_TINY = f32(1e-6)


class Comparison(NamedTuple):
    """A frame against its background, as proxies."""

    proxy: np.ndarray
    background: np.ndarray
    noise: np.ndarray
    boost: float  # by which all were multiplied


def trimap_of(
    mask: np.ndarray, comparison: Comparison, enlargement: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's state, and the planes of its terms for `opacity`.

    The picture is `enlargement` times as wide as the proxy.
    """
    proxy, background, noise, _ = comparison
    contrast = distance(proxy, background)
    # A gap that shows the background is an edge too, though the mask may have closed over it.
    depth, height, firm_depth = (
        cv2.distanceTransform(part, cv2.DIST_L1, 3, dstType=cv2.CV_8U)
        for part in (mask, mask ^ 1, mask & (contrast > _MATCHES + noise[BRIGHTER]))
    )
    near = cv2.GaussianBlur(_moments(mask, contrast, firm_depth, proxy), (3, 3), 0.5)
    weights, *sums = cv2.split(near + _FAR_WEIGHT * cv2.blur(near, _FAR_BINS))
    terms = np.empty((TERMS, *mask.shape), f32)
    for total, out in zip(sums, terms, strict=False):
        cv2.resize(total / (weights + _TINY), mask.shape[::-1], out)
    # A small subject has no inside that shows its colours unmixed, so its mask is trusted more.
    filled = cv2.blur(cv2.resize(mask, weights.shape[::-1]).astype(f32), _FAR_BINS)
    smallness = cv2.resize(np.clip(1 - filled / _LARGE, 0, 1), mask.shape[::-1]).ravel()
    weight = _MASK_WEIGHT / f32(min(enlargement, _MOST_ENLARGEMENT) ** 2)
    images = (image.reshape(len(image), -1) for image in (terms, proxy, background, noise))
    states = _weigh(*images, depth.ravel(), height.ravel(), firm_depth.ravel(), smallness, weight)
    return states.reshape(mask.shape), terms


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
def _moments(
    mask: np.ndarray, contrast: np.ndarray, depth: np.ndarray, proxy: np.ndarray
) -> np.ndarray:
    """For each bin, weighted sums of 1, the three channels, and squared brightness and colour.

    Pixels that are deep inside and far from the background are the least likely to be mixed.
    """
    height, width = mask.shape
    rows, columns = max(height // _BIN, 1), max(width // _BIN, 1)
    sums, bins = np.zeros((rows, columns, 6), f32), np.arange(width) * columns // width
    for row in range(height):
        line = sums[row * rows // height]
        for column in range(width):
            if mask[row, column]:
                y, u, v = proxy[0, row, column], proxy[1, row, column], proxy[2, row, column]
                weight = np.sqrt(min(f32(depth[row, column]), _INNER_REACH) + f32(0.3))
                weight *= (contrast[row, column] + f32(1)) ** 3
                values = f32(1), y, u, v, y * y, u * u + v * v
                for at in range(6):
                    line[bins[column], at] += weight * values[at]
    return sums


@kernel
def _weigh(
    terms: np.ndarray,
    proxy: np.ndarray,
    background: np.ndarray,
    noise: np.ndarray,
    depth: np.ndarray,
    height: np.ndarray,
    firm_depth: np.ndarray,
    smallness: np.ndarray,
    mask_weight: f32,
) -> np.ndarray:
    """The states. `terms` starts with the mean moments, and is completed."""
    states = np.empty(len(depth), np.uint8)
    # A loop vectorises only if it writes to a few arrays that none of its inputs can overlap.
    found = np.empty((TERMS - 2, _RUN), f32)
    for start in range(0, len(depth), _RUN):
        count = min(_RUN, len(depth) - start)
        for n in range(count):
            at = np.uint64(start + n)
            y, u, v = terms[0, at], terms[1, at], terms[2, at]
            seen = proxy[0, at], proxy[1, at], proxy[2, at]
            known = background[0, at], background[1, at], background[2, at]
            inside, away = depth[at] > 0, f32(max(depth[at], height[at])) - f32(0.5)
            rise = min(away / _RAMP, f32(0.5))
            expected = f32(0.5) + (rise if inside else -rise)
            firmer = _FIRMER_INSIDE * f32(firm_depth[at]) ** 2 + _FIRMER_DEEP * away**2
            firmness = mask_weight * (f32(1) + (firmer if inside else _FIRMER_OUTSIDE * away**2))
            firmness *= f32(1) + (_FIRMER_SMALL * smallness[at] if depth[at] > 1 else f32(0))
            grain = max(noise[BRIGHTER, at], noise[DARKER, at])
            contrast = abs(y - known[0]) + abs(u - known[1]) + abs(v - known[2]) + f32(1)
            doubt = min(_SLIGHT + (f32(1) - expected) * grain / contrast, f32(0.5))
            spread = _SPREAD * max(terms[3, at] - y * y, f32(0)) + _VARIANCE_FLOORS[0]
            colour_spread = _SPREAD / f32(2) * max(terms[4, at] - u * u - v * v, f32(0))
            colour_spread += _VARIANCE_FLOORS[1]
            share, trust, colour_trust = f32(1), f32(0), f32(0)
            # A varied subject may hold the background's colour, so a match does not prove a gap.
            least = (expected * spread / (spread + contrast**2)) ** 2
            for _ in range(_ROUNDS):  # the less of F a pixel holds, the less its variance matters
                held = max(share, least) ** 2
                trust = f32(1) / (grain**2 + _GRAIN_FLOORS[0] + held * spread)
                colour_grain = noise[COLOUR, at] ** 2 + _GRAIN_FLOORS[1]
                colour_trust = f32(1) / (colour_grain + held * colour_spread)
                own = y, u, v, trust, colour_trust, firmness, expected, doubt
                share = opacity(seen, known, own)
            # What no mixture explains is a part of the subject in another colour.
            misfit = trust * (seen[0] - known[0] - share * (y - known[0])) ** 2
            misfit += colour_trust * (seen[1] - known[1] - share * (u - known[1])) ** 2
            misfit += colour_trust * (seen[2] - known[2] - share * (v - known[2])) ** 2
            firmness *= f32(1) + (_FIRMER_MISFIT * misfit**2 if inside else f32(0))
            is_rejected = (not inside) & (away > 1) & (share > _REJECTED)
            is_in_reach = away < (_INNER_REACH if inside else f32(OUTER_REACH))
            is_mixed = is_in_reach & (not is_rejected) & (abs(share - expected) > _SLIGHT)
            found[0, n], found[1, n] = trust, colour_trust
            found[2, n] = _IMMOVABLE if is_rejected else firmness
            found[3, n], found[4, n] = expected, doubt
            found[5, n] = f32(IN_DOUBT) if is_mixed else f32(inside)
        for n in range(count):
            states[start + n] = found[5, n]
        for term in range(3, TERMS):
            into, new = terms[term, start : start + count], found[term - 3]
            for n in range(count):
                into[n] = new[n]
    return states
