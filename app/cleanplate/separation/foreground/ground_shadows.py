"""Recognising shadows by their place: they spread from a subject's foot, with nothing over them.

That holds for hard shadows on plain ground, and never for a grey shirt, which has a head above it.
A *post* is an unbroken piece of one column of the mask.
"""

import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.separation.foreground.components import labelled
from cleanplate.separation.foreground.shadow import Dimming

_ALIKE = 0.4  # mean likeness to the dimmed background, above which a post may be shadow
_EVEN = 0.2  # mean deviation of the light that is left along it
_RIM = 2  # pixels of a proxy at its ends, where the light fades
_REACH = 15  # pixels of a proxy between a shadow and what casts it
_FOOT = 0.25  # of the caster's height: a shadow lies lower than this, and is longer
_DARKER = 0.9  # share of the light that is left
_THINNEST = 2  # pixels of a proxy; a tail is thinner


def without_ground_shadows(mask: np.ndarray, dimming: Dimming) -> np.ndarray:
    """Takes the mask over."""
    # What is known to be shadow joins up the scraps of it that are left.
    whole = mask | ((dimming.proof >= _ALIKE) & (dimming.ratio < _DARKER))
    posts, dimmed = _posts(whole, dimming.likeness, dimming.ratio)
    count, patches = labelled(dimmed)
    _erase(mask, posts, patches, count)
    return mask


@kernel
def _posts(
    mask: np.ndarray, likeness: np.ndarray, ratio: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each post's column, top and bottom, from the left; and a mask of the evenly dimmed ones."""
    height, width = mask.shape
    posts, count = np.empty((width * (height // 2 + 1), 3), np.int32), 0
    dimmed = np.zeros_like(mask)
    for x in range(width):
        top = 0
        for y in range(height + 1):
            if y < height and mask[y, x]:
                continue
            if y > top:
                posts[count, 0], posts[count, 1], posts[count, 2] = x, top, y
                count += 1
                if _is_evenly_dimmed(likeness[top:y, x], ratio[top:y, x]):
                    dimmed[top:y, x] = 1
            top = y + 1
    return posts[:count], dimmed


@kernel
def _is_evenly_dimmed(likeness: np.ndarray, ratio: np.ndarray) -> bool:
    if likeness.mean() <= _ALIKE:
        return False
    rim = min(_RIM, (len(ratio) - 1) // 2)
    light = ratio[rim : len(ratio) - rim]
    mean, deviation = light.mean(), 0.0
    for share in light:
        deviation += abs(share - mean)
    return deviation < _EVEN * len(light)


@kernel
def _erase(mask: np.ndarray, posts: np.ndarray, patches: np.ndarray, count: int) -> None:
    """The dimmed patches that lie at the foot of their caster: a tall post nearby."""
    length, area, rows = np.zeros(count), np.zeros(count), np.zeros(count)
    claims, tallest, foot = np.zeros(count), np.zeros(count), np.zeros(count)
    first = 0
    for x, top, bottom in posts:
        patch = patches[top, x]
        if patch == 0:
            continue
        length[patch] += 1
        area[patch] += bottom - top
        rows[patch] += (bottom - top) * (bottom + top) / 2
        while posts[first, 0] < x - _REACH:
            first += 1
        for at in range(first, len(posts)):
            other, high, low = posts[at, 0], posts[at, 1], posts[at, 2]
            if other > x + _REACH:
                break
            if patches[high, other]:
                continue
            gap = max(abs(other - x), high - bottom, top - low)
            claim = (low - high) * (1 - gap / _REACH) ** 2 * (gap < _REACH)
            if claim > claims[patch]:
                claims[patch], tallest[patch], foot[patch] = claim, low - high, low
    for x, top, bottom in posts:
        patch = patches[top, x]
        reach = _FOOT * tallest[patch]
        # What is thicker than its caster is a body, and that is its head.
        is_flat = _THINNEST <= area[patch] / max(length[patch], 1) < tallest[patch]
        is_low = rows[patch] / area[patch] > foot[patch] - reach and top > foot[patch] - 3 * reach
        if is_flat and is_low and length[patch] > reach:
            mask[top:bottom, x] = 0
