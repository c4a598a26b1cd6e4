"""The connected regions of a mask, and what tells a subject from a patch of light."""

import cv2
import numpy as np

from cleanplate.separation.kernels import kernel

_AMPLE_CONTRAST = 40  # grey levels; no outline need be stronger than it must be for this


class Regions:
    """Each region's area, mean change of colour, and sharpness: its new edges over its contrast."""

    def __init__(self, mask: np.ndarray, view: np.ndarray, background: np.ndarray) -> None:
        count, labels = cv2.connectedComponents(mask)
        self._shape = mask.shape
        self._pixels = np.flatnonzero(mask.view(bool))
        self._labels = labels.take(self._pixels)
        sums = np.zeros((5, count))
        _sum_outlines(self._pixels, labels, view, background, sums)
        self.area, brightness, colour, length, outline = sums
        self.colour = colour / np.maximum(self.area, 1)
        contrast = np.minimum(brightness / np.maximum(self.area, 1) + self.colour, _AMPLE_CONTRAST)
        self.sharpness = (outline + 1e-6) / (contrast * length + 1e-6)

    def share(self, where: np.ndarray) -> np.ndarray:
        counts = np.bincount(self._labels, where.take(self._pixels), len(self.area))
        return counts / np.maximum(self.area, 1)

    def mask(self, chosen: np.ndarray) -> np.ndarray:
        mask = np.zeros(self._shape, np.uint8)
        mask.put(self._pixels, (chosen & (self.area > 0)).take(self._labels))
        return mask


@kernel
def _sum_outlines(
    pixels: np.ndarray,
    regions: np.ndarray,
    view: np.ndarray,
    background: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For each region: area, change of brightness and of colour, length of rim, new edges on it."""
    height, width = regions.shape
    for pixel in pixels:
        y, x = divmod(pixel, width)
        if not (0 < y < height - 1 and 0 < x < width - 1):
            continue
        region = regions[y, x]
        sums[0, region] += 1
        for channel in range(3):
            sums[1 + min(channel, 1), region] += abs(
                view[channel, y, x] - background[channel, y, x]
            )
        if min(regions[y - 1, x], regions[y + 1, x], regions[y, x - 1], regions[y, x + 1]) == 0:
            sums[3, region] += 1
            sums[4, region] += _new_edge(view, background, y, x)


@kernel
def _new_edge(view: np.ndarray, background: np.ndarray, y: int, x: int) -> float:
    """The part of the view's gradient that no relighting of the background's explains."""
    own = shared = known = 0.0
    for channel in range(3):
        for down in range(2):
            right = 1 - down
            seen = view[channel, y + down, x + right] - view[channel, y - down, x - right]
            old = (
                background[channel, y + down, x + right] - background[channel, y - down, x - right]
            )
            own += seen * seen
            shared += seen * old
            known += old * old
    gain = min(max(shared / (known + 1e-3), 0.3), 3.0)
    return np.sqrt(max(own - 2 * gain * shared + gain * gain * known, 0))
