"""Averaging each pixel's score along its path, since superpixels differ from frame to frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from cleanplate.separation.motion.flow import Flow
from cleanplate.separation.motion.images import pixel_centres, sampled

_CHANGE = 20  # grey levels along a path that halve a neighbouring frame's weight


def steadied(
    frame: int, scores: Sequence[np.ndarray], proxies: Sequence[np.ndarray], gain: float, flow: Flow
) -> np.ndarray:
    height, width = shape = scores[frame].shape
    enlargement = np.diag([width / flow.shape[1], height / flow.shape[0]])
    total, weights = scores[frame].astype(np.float32), np.ones(shape, np.float32)
    for way in flow.ways(frame):
        step = cv2.transform(flow.step(frame, way), enlargement)
        points = pixel_centres(shape) + cv2.resize(step, (width, height))
        change = sampled(proxies[frame + way][0], points) - proxies[frame][0]
        weight = 1 / (1 + (change * (gain / _CHANGE)) ** 2)
        total += weight * sampled(scores[frame + way], points)
        weights += weight
    return np.rint(total / weights).astype(np.uint8)
