"""Recognising shadows by their place: they spread from a subject's foot, with nothing over them.

That holds for hard shadows on plain ground, and never for a grey shirt, which has a head above it.
A *post* is an unbroken piece of one column of the mask.
"""

import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.separation.foreground.components import labelled
from cleanplate.separation.foreground.shadow import Dimming

_ALIKE = 0.5  # mean likeness to the dimmed background, above which a post may be shadow
_EVEN = 0.15  # mean deviation of the light that is left along it
_RIM = 2  # pixels of a proxy at its ends, where the light fades
_REACH = 15  # pixels of a proxy between a shadow and what casts it
_FOOT = 0.25  # of the caster's height: a shadow lies lower than this, and is longer
_GENTLE = 0.1  # the most that the light changes from pixel to pixel in a soft shadow
_THINNEST = 3  # pixels of a proxy; a tail is thinner


def without_ground_shadows(mask: np.ndarray, dimming: Dimming) -> np.ndarray:
    """Takes the mask over."""
    # What is known to be shadow joins up the scraps of it that are left.
    whole = mask | ((dimming.proof > _ALIKE) & (dimming.ratio < 1 - _GENTLE))
    posts, dimmed = _posts(whole, dimming.likeness, dimming.ratio)
    count, patches = labelled(dimmed)
    _erase(mask, posts, patches, count)
    _trim(mask, posts, dimming.likeness, dimming.ratio)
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
                if likeness[top:y, x].mean() > _ALIKE:
                    rim = min(_RIM, (y - top - 1) // 2)
                    light = ratio[top + rim : y - rim, x]
                    dimmed[top:y, x] = np.abs(light - light.mean()).mean() < _EVEN
            top = y + 1
    return posts[:count], dimmed


@kernel
def _erase(mask: np.ndarray, posts: np.ndarray, patches: np.ndarray, count: int) -> None:
    """The dimmed patches that lie at the foot of the tallest other post nearby."""
    length, area, rows = np.zeros(count), np.zeros(count), np.zeros(count)
    tallest, foot = np.zeros(count), np.zeros(count)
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
        for other, high, low in posts[first:]:
            if other > x + _REACH:
                break
            is_near = high < bottom + _REACH and low > top - _REACH
            if is_near and patches[high, other] == 0 and low - high > tallest[patch]:
                tallest[patch], foot[patch] = low - high, low
    for x, top, bottom in posts:
        patch = patches[top, x]
        reach = _FOOT * tallest[patch]
        is_large = area[patch] >= _THINNEST * length[patch] and length[patch] > reach > 0
        if is_large and rows[patch] / area[patch] > foot[patch] - reach:
            mask[top:bottom, x] = 0


@kernel
def _trim(mask: np.ndarray, posts: np.ndarray, likeness: np.ndarray, ratio: np.ndarray) -> None:
    """The soft shadow under a post's foot, which fades out where a subject would have an edge."""
    for x, top, bottom in posts:
        y = bottom
        while top < y < len(mask) and likeness[y - 1, x] > _ALIKE:
            if abs(ratio[y - 1, x] - ratio[y, x]) > _GENTLE:
                break
            y -= 1
        if bottom - y < y - top:
            mask[y:bottom, x] = 0
