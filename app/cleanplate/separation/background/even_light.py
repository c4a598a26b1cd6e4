"""Bringing the samples into one light, so that they can stand in for each other."""

from itertools import compress
from cleanplate.separation.background.preview import median_of
from cleanplate.separation.foreground.focus import blur_in
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.threads import each
from cleanplate.separation.background.initialization import commonest
from cleanplate.separation.background.light import measure_light
from cleanplate.separation.background.samples import Samples
from cleanplate.separation.proxy import resized

_BURNT = 240  # grey levels
_BRIGHTER = 1.15  # times the light of the dimmer samples, which may show what is burnt
_STANDARD = 0.25  # share of the samples, at either end, that set a standard
_LEAST_KEPT = 0.3  # of the standard's brightness, and of its colour for that brightness
_PARTIAL = 0.05  # share of the canvas that is hidden
_DARK = 8  # grey levels; keeps ratios of near-black pictures tame
_MOST_BLUR = 1  # pixels of a proxy


def evenly_lit(samples: Samples, job: Job) -> tuple[list[np.ndarray], np.ndarray]:
    """The proxies and hidden parts of those samples whose light can be undone.

    Nothing brings back what is lost in the dark, drained of its colour, burnt out or blurred.
    """
    thumbnails = np.array([samples.thumbnails[index] for index in samples.indices], np.float32)
    masks = (mask.view(np.uint8) * np.uint8(255) for mask in samples.hidden)
    unseen = np.stack([resized(mask, thumbnails.shape[2:]) > 0 for mask in masks])
    # Only samples of one view can stand in for each other.
    usable = np.flatnonzero(_is_vivid(thumbnails) | (unseen.mean(axis=(1, 2)) > _PARTIAL))
    reference = commonest(list(thumbnails[usable]), unseen[usable], job)
    lights = each(job, lambda at: measure_light([reference], thumbnails[at], unseen[at, None]), usable)
    proxies = each(job, lambda light, at: light.relit(0, samples.proxies[at]), lights, usable)

    hidden = samples.hidden[usable]
    gains = np.array([1 / light.gain[0] for light in lights])
    for at in np.flatnonzero(gains > _BRIGHTER * np.quantile(gains, _STANDARD)):
        hidden[at] |= samples.proxies[usable[at], 0] > _BURNT * samples.boost
    usual = median_of([proxy[0] for proxy in proxies[:: len(proxies) // 9 + 1]])
    is_sharp = np.array(each(job, lambda proxy: blur_in(proxy[0], usual) <= _MOST_BLUR, proxies))
    return list(compress(proxies, is_sharp)), hidden[is_sharp]


def _is_vivid(thumbnails: np.ndarray) -> np.ndarray:
    brightness = np.median(thumbnails[:, 0], axis=(1, 2)).clip(0) + _DARK
    colour = thumbnails[:, 1:].std(axis=(2, 3)).sum(axis=1)
    is_vivid = np.ones(len(thumbnails), bool)
    for kept in brightness, (colour + 1) / brightness:
        is_vivid &= kept >= _LEAST_KEPT * np.quantile(kept[is_vivid], 1 - _STANDARD)
    return is_vivid
