"""Dense optical flow between consecutive frames, and the paths that it chains into."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Shape
from cleanplate.core.threads import each
from cleanplate.separation.motion.images import (
    contrast_gain,
    grey_of,
    pixel_centres,
    rescaled,
    sampled,
)


class _Search(NamedTuple):
    patch: int  # pixels
    stride: int  # pixels
    descents: int  # iterations for each patch
    refinements: int  # variational iterations for each scale


_FLOW_PIXELS = 57_600
_THUMBNAIL_PIXELS = 3_600
_LEAST_SIDE = 32  # pixels: the search needs room for a pyramid of patches
_QUICK = _Search(patch=8, stride=5, descents=6, refinements=1)
_THOROUGH = _Search(patch=6, stride=2, descents=16, refinements=2)
_INLIER_ERROR = 2  # pixels
_RANSAC_TRIALS = 200


@dataclass(frozen=True)
class Flow:
    """Both are n-1 x H x W x 2: steps in x and y, in pixels of this H x W grid."""

    forward: np.ndarray  # [i] leads from frame i to i + 1
    backward: np.ndarray  # [i] leads from frame i + 1 to i

    @property
    def shape(self) -> Shape:
        return self.forward.shape[1], self.forward.shape[2]

    def ways(self, frame: int) -> list[int]:
        """1 if there is a next frame, and -1 if there is a previous one."""
        return [way for way in (1, -1) if 0 <= frame + way <= len(self.forward)]

    def step(self, frame: int, way: int) -> np.ndarray:
        return self.forward[frame] if way > 0 else self.backward[frame - 1]

    def follow(self, points: np.ndarray, frame: int, steps: int) -> list[np.ndarray]:
        """Where a grid of points is in each next frame that exists; back in time if `steps` < 0."""
        fields = self.forward[frame:] if steps > 0 else self.backward[:frame][::-1]
        path = [points]
        for field in fields[: abs(steps)]:
            path.append(path[-1] + sampled(field, path[-1]))
        return path[1:]


def flow_of(proxies: Sequence[np.ndarray], job: Job) -> Flow:
    shape = _shrunk(proxies[0].shape[1:], _FLOW_PIXELS)
    gain = contrast_gain(proxies)
    greys = each(job, lambda proxy: _bytes(grey_of(proxy, shape), gain), proxies)
    forward, backward = np.empty((2, len(proxies) - 1, *shape, 2), np.float32)
    points = pixel_centres(shape)

    def measure(pair: int) -> None:
        first, second = greys[pair : pair + 2]
        # The search alone loses a fast pan, so it is offered the pan as a guess.
        there = _scene_affine(first, second)
        back = cv2.invertAffineTransform(there)
        forward[pair] = _dense_flow(first, second, cv2.transform(points, there) - points, _QUICK)
        backward[pair] = _dense_flow(second, first, cv2.transform(points, back) - points, _QUICK)

    each(job, measure, range(len(forward)))
    return Flow(forward, backward)


def _shrunk(shape: tuple[int, ...], pixels: int) -> Shape:
    scale = min(1.0, (pixels / (shape[0] * shape[1])) ** 0.5)
    height, width = (max(_LEAST_SIDE, round(side * scale)) for side in shape)
    return height, width


def _bytes(grey: np.ndarray, gain: float) -> np.ndarray:
    """Fog is lowered towards black, to leave room for the gain."""
    return np.clip(gain * grey - (gain - 1) * grey.min() + 0.5, 0, 255).astype(np.uint8)


def _scene_affine(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """How the picture's margin moves, roughly, from a thorough look at two thumbnails."""
    rows, columns = shape = _shrunk(source.shape, _THUMBNAIL_PIXELS)
    a, b = (cv2.resize(g, (columns, rows), interpolation=cv2.INTER_AREA) for g in (source, target))
    window = cv2.createHanningWindow((columns, rows), cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(a.astype(np.float32), b.astype(np.float32), window)
    flow = _dense_flow(a, b, np.full((*shape, 2), shift, np.float32), _THOROUGH)
    margin = np.zeros(shape, bool)
    margin[::2, ::2] = True
    margin[rows // 4 : -rows // 4, columns // 4 : -columns // 4] = False
    points = pixel_centres(shape)
    starts, ends = (rescaled(p, shape, source.shape)[margin] for p in (points, points + flow))
    affine, _ = cv2.estimateAffine2D(
        starts, ends, ransacReprojThreshold=_INLIER_ERROR, maxIters=_RANSAC_TRIALS
    )
    return np.eye(2, 3) if affine is None else affine


def _dense_flow(
    source: np.ndarray, target: np.ndarray, guess: np.ndarray, search: _Search
) -> np.ndarray:
    """Dense inverse search (Kroeger and others, 2016). Threads cannot share a solver."""
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(0)
    solver.setPatchSize(search.patch)
    solver.setPatchStride(search.stride)
    solver.setGradientDescentIterations(search.descents)
    solver.setVariationalRefinementIterations(search.refinements)
    return solver.calc(source, target, guess)
