"""Bringing the samples into one light, so that they can stand in for each other."""

from itertools import compress

import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.threads import each
from cleanplate.separation.background.initialization.recurrence import commonest
from cleanplate.separation.background.light import measure_light
from cleanplate.separation.background.preview import median_of
from cleanplate.separation.background.samples import Samples
from cleanplate.separation.foreground.focus import blur_in
from cleanplate.separation.measures import DARK
from cleanplate.separation.proxy import resized

_BURNT = 240  # grey levels
_BRIGHTER = 1.15  # times the light of the dimmer samples, which may show what is burnt
_STANDARD = 0.25  # share of the samples, at either end, that set a standard
_LEAST_KEPT = 0.3  # of the standard's brightness, and of its colour
_PARTIAL = 0.05  # share of the canvas that is hidden
_GREY = 2  # grey levels by which colour varies across a picture
_SLIGHT = 3  # grey levels between two lights, root mean square
_FEW = 9  # samples
_SAME = 20  # grey levels
_MOST_BLUR = 1  # pixels of a proxy


def evenly_lit(samples: Samples, job: Job) -> tuple[list[np.ndarray], np.ndarray]:
    """The proxies and hidden parts of those samples whose light can be undone.

    Nothing brings back what is lost in the dark, burnt out or blurred. A sample that is drained of
    its colour, as by infrared, borrows that of the others.
    """
    thumbnails = np.array([samples.thumbnails[index] for index in samples.indices], np.float32)
    masks = (mask.view(np.uint8) * np.uint8(255) for mask in samples.hidden)
    unseen = np.stack([resized(mask, thumbnails.shape[2:]) > 0 for mask in masks])
    # Only samples of one view can stand in for each other.
    is_partial = unseen.mean(axis=(1, 2)) > _PARTIAL
    brightness = np.median(thumbnails[:, 0], axis=(1, 2)).clip(0) + DARK
    usable = np.flatnonzero(_is_ample(brightness) | is_partial)
    colour = thumbnails[usable, 1:].std(axis=(2, 3)).sum(axis=1)
    has_colour = (colour > _GREY * samples.boost) | _is_ample(colour + 1 / 2) | is_partial[usable]
    vivid = usable[has_colour]
    reference = _reference(thumbnails[vivid], unseen[vivid], job)
    lights = each(
        job, lambda at: measure_light([reference], thumbnails[at], unseen[at, None]), usable
    )
    proxies = each(job, lambda light, at: light.relit(0, samples.proxies[at]), lights, usable)

    hidden = samples.hidden[usable]
    gains = np.array([1 / light.gain[0] for light in lights])
    for at in np.flatnonzero(gains > _BRIGHTER * np.quantile(gains, _STANDARD)):
        hidden[at] |= samples.proxies[usable[at], 0] > _BURNT * samples.boost
    few = list(compress(proxies, has_colour))[:: len(vivid) // _FEW + 1]
    usual = np.stack([median_of(list(planes)) for planes in zip(*few, strict=True)])
    for grey in compress(proxies, ~has_colour):
        np.copyto(grey[1:], usual[1:], where=np.abs(grey[0] - usual[0]) < _SAME)
    is_sharp = np.array(each(job, lambda proxy: blur_in(proxy[0], usual[0]) <= _MOST_BLUR, proxies))
    is_sharp |= is_partial[usable] | ~is_sharp.any()
    return list(compress(proxies, is_sharp)), hidden[is_sharp]


def _reference(thumbnails: np.ndarray, unseen: np.ndarray, job: Job) -> np.ndarray:
    """The scene in one light, where the commonest of all samples may be a patchwork of several."""
    patchwork = commonest(list(thumbnails), unseen, job)
    light = measure_light(list(thumbnails), patchwork, unseen)
    looks = (light.weights @ light.spread).reshape(len(thumbnails), -1)
    apart = np.linalg.norm(looks - looks[:, None], axis=2)
    nearest = np.sort(apart, axis=1)[:, len(apart) // 3]
    alike = apart[nearest.argmin()] <= 2 * nearest.min() + _SLIGHT
    if alike.all() or (unseen[alike].all(axis=0) > unseen.all(axis=0)).any():
        return patchwork
    return commonest(list(thumbnails[alike]), unseen[alike], job)


def _is_ample(amounts: np.ndarray) -> np.ndarray:
    return amounts >= _LEAST_KEPT * np.quantile(amounts, 1 - _STANDARD)
