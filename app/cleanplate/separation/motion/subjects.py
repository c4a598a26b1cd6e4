"""From a stretch of frames to a score for each pixel: does it move against the scene?

Motion is seen only in patches and at times, so superpixels vote where they can, and the votes are
shared between all the places and frames that show the same thing.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from cleanplate.core.job import Job
from cleanplate.core.threads import each
from cleanplate.separation.motion import BOUNDARY
from cleanplate.separation.motion.appearance import Palette
from cleanplate.separation.motion.cues import cues_of
from cleanplate.separation.motion.evidence import votes_of
from cleanplate.separation.motion.flow import Flow
from cleanplate.separation.motion.graph import Graph, graph_of
from cleanplate.separation.motion.images import colours_of, contrast_gain, grey_of
from cleanplate.separation.motion.steadying import steadied
from cleanplate.separation.motion.superpixels import Superpixels, superpixels_of

_VOTE_WEIGHT = 0.15  # of a full vote, against the graph's edges
_FIRST_STEPS = 25  # of conjugate gradients
_LATER_STEPS = 8  # the same, in each later round
_ROUNDS = 3  # in which the subjects found so far vote too
_FEEDBACK = 2  # full votes that each superpixel then casts
_COLOUR_SHARE = 0.7  # of those, cast by its colour rather than its own label
_COLOUR_REACH = 3  # cells from a subject within which its colours count
_EVEN = 0.43  # belief at the boundary
_DOUBT = 0.2  # width of the band of belief over which a label goes from 0 to 1


def subject_scores(proxies: Sequence[np.ndarray], flow: Flow, job: Job) -> np.ndarray:
    """uint8, n x h x w, for consecutive frames. Subjects score `BOUNDARY` or more."""
    if len(proxies) == 1:
        return np.zeros_like(proxies[0][:1], np.uint8)
    gain = contrast_gain(proxies)
    frames = each(job, lambda proxy: superpixels_of(colours_of(proxy, gain)), proxies)
    subject, scene = _votes(proxies, gain, frames, flow, job)
    palette = Palette(np.stack([frame.colours for frame in frames]))
    beliefs = _beliefs(subject, scene, graph_of(frames, flow, job), palette, job)

    def painted(index: int) -> np.ndarray:
        belief = frames[index].spread(beliefs[index], colours_of(proxies[index], gain))
        return np.clip(belief * (BOUNDARY / _EVEN), 0, 255).astype(np.uint8)

    indices = range(len(proxies))
    scores = each(job, painted, indices)
    return np.stack(each(job, lambda index: steadied(index, scores, proxies, gain, flow), indices))


def _votes(
    proxies: Sequence[np.ndarray], gain: float, frames: list[Superpixels], flow: Flow, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    greys = each(job, lambda proxy: gain * grey_of(proxy, flow.shape), proxies)
    return votes_of(each(job, lambda i: cues_of(i, greys, flow, frames[i]), range(len(frames))))


def _beliefs(
    subject: np.ndarray, scene: np.ndarray, graph: Graph, palette: Palette, job: Job
) -> np.ndarray:
    """From 0 to 1 for each superpixel. Later rounds claim the parts that kept still."""

    def diffused(up: np.ndarray, down: np.ndarray, start: np.ndarray, steps: int) -> np.ndarray:
        votes = _VOTE_WEIGHT * up, _VOTE_WEIGHT * down
        # A map of one item, so that the work can be cancelled between rounds.
        return each(job, lambda start: graph.diffuse(*votes, start, steps), [start])[0]

    total = subject + scene
    beliefs = diffused(subject, scene, subject / total, _FIRST_STEPS)
    for _ in range(_ROUNDS):
        support = _FEEDBACK * _support(beliefs, palette)
        up = subject + support
        beliefs = diffused(up, total + _FEEDBACK - up, beliefs, _LATER_STEPS)
    return beliefs


def _support(beliefs: np.ndarray, palette: Palette) -> np.ndarray:
    """From 0 to 1: how far a superpixel is a subject, or lies by one and has a subject's colour."""
    labels = np.clip((beliefs - _EVEN) / _DOUBT + 0.5, 0, 1)
    side = 2 * _COLOUR_REACH + 1
    nearby = ndimage.maximum_filter(labels, (1, side, side))
    nearby = ndimage.uniform_filter(nearby, (1, _COLOUR_REACH, _COLOUR_REACH))
    return labels + _COLOUR_SHARE * (nearby * palette.subject_share(labels) - labels)
