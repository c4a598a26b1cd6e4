"""The connected components of a mask, and what tells a subject from a patch of light."""

import cv2
import numpy as np

from cleanplate.core.kernels import kernel

_AMPLE_CONTRAST = 40  # grey levels; no outline need be stronger than it must be for this
_LEAST_GAIN, _MOST_GAIN = 0.3, 3.0  # by which light may scale an edge of the scene
_TINY = 1e-3  # keeps divisions finite


class Components:
    """Each region's area, mean change of colour, and sharpness: its new edges over its contrast."""

    def __init__(self, mask: np.ndarray, proxy: np.ndarray, background: np.ndarray) -> None:
        count, labels = labelled(mask)
        self._shape, self._runs = mask.shape, _runs_of(labels)
        sums = np.zeros((5, count))
        _sum_outlines(self._runs, mask, proxy, background, sums)
        self.area, brightness, colour, length, outline = sums
        self._divisor = np.maximum(self.area, 1)
        self.colour = colour / self._divisor
        contrast = np.minimum(brightness / self._divisor + self.colour, _AMPLE_CONTRAST)
        self.sharpness = (outline + _TINY) / (contrast * length + _TINY)

    def share(self, mask: np.ndarray) -> np.ndarray:
        return _counts(self._runs, mask, len(self.area)) / self._divisor

    def mask(self, chosen: np.ndarray) -> np.ndarray:
        return _painted(self._runs, chosen & (self.area > 0), self._shape)


def labelled(mask: np.ndarray, connectivity: int = 8) -> tuple[int, np.ndarray]:
    """The count and the labels of a proxy's regions. In 16 bits OpenCV wakes no threads for it."""
    return cv2.connectedComponents(mask, connectivity=connectivity, ltype=cv2.CV_16U)


@kernel
def _runs_of(labels: np.ndarray) -> np.ndarray:
    """The region, row, start and stop of each stretch of a row that is in a region."""
    height, width = labels.shape
    runs = np.empty((height * (width // 2 + 1), 4), np.uint32)
    count = 0
    for y in range(height):
        before = 0
        for x in range(width):
            if labels[y, x] != before:
                if before:
                    runs[count - 1, 3] = x
                before = labels[y, x]
                if before:
                    runs[count, 0], runs[count, 1], runs[count, 2] = before, y, x
                    runs[count, 3] = width
                    count += 1
    return runs[:count]


@kernel
def _counts(runs: np.ndarray, mask: np.ndarray, regions: int) -> np.ndarray:
    counts = np.zeros(regions)
    for run in runs:
        count = 0
        for x in range(run[2], run[3]):
            count += mask[run[1], x]
        counts[run[0]] += count
    return counts


@kernel
def _painted(runs: np.ndarray, chosen: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    for run in runs:
        if chosen[run[0]]:
            for x in range(run[2], run[3]):
                mask[run[1], x] = 1
    return mask


@kernel
def _sum_outlines(
    runs: np.ndarray, mask: np.ndarray, proxy: np.ndarray, background: np.ndarray, sums: np.ndarray
) -> None:
    """For each region: area, change of brightness and of colour, length of rim, new edges on it."""
    height, width = mask.shape
    for run in runs:
        region, y, start, stop = run
        if not 0 < y < height - 1:
            continue
        area = brightness = colour = length = outline = 0.0
        for x in range(max(start, 1), min(stop, width - 1)):
            area += 1
            brightness += abs(proxy[0, y, x] - background[0, y, x])
            for channel in range(1, 3):
                colour += abs(proxy[channel, y, x] - background[channel, y, x])
            if not mask[y - 1, x] & mask[y + 1, x] & mask[y, x - 1] & mask[y, x + 1]:
                length += 1
                outline += _new_edge(proxy, background, y, x)
        for row, total in enumerate((area, brightness, colour, length, outline)):
            sums[row, region] += total


@kernel
def _new_edge(proxy: np.ndarray, background: np.ndarray, y: int, x: int) -> float:
    """The part of the proxy's gradient that no relighting of the background's explains."""
    own = shared = known = 0.0
    for channel in range(3):
        for down in range(2):
            right = 1 - down
            seen = proxy[channel, y + down, x + right] - proxy[channel, y - down, x - right]
            old = (
                background[channel, y + down, x + right] - background[channel, y - down, x - right]
            )
            own += seen * seen
            shared += seen * old
            known += old * old
    gain = min(max(shared / (known + _TINY), _LEAST_GAIN), _MOST_GAIN)
    return np.sqrt(max(own - 2 * gain * shared + gain * gain * known, 0))
