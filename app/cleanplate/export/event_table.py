"""The table of motion events."""

import csv
from array import array
from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from cleanplate.core.layers import Layers
from cleanplate.core.picture import for_video
from cleanplate.separation.tracking.events import find_events, motion_lag

_COLUMNS = (
    *("start", "end", "peak_time", "peak_area"),
    *("x", "y", "width", "height", "first_frame", "last_frame"),
)
_CHANGE = 15  # levels of brightness
_LEAST_CHANGE = 0.02  # of the foreground's area; less is noise, or breathing
_STRAY_PIXELS = 5
_HELD = 3  # earlier frames


class EventTable:
    """A subject that rests stays in the mask, so a frame counts only if its foreground changes."""

    def __init__(self, times: Sequence[Fraction]) -> None:
        self._times = times
        self._stride = round(motion_lag(times) / _HELD)  # frames between those that are kept
        self._earlier: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_HELD)
        self._measures = array("i")  # for each frame: whether it moves, area, x, y, width, height

    def add(self, layers: Layers) -> None:
        luma, mask = for_video(layers.frame_picture).planes[0], layers.mask.view(np.uint8)
        area = cv2.countNonZero(mask)
        moves = area and self._earlier and _changed(luma, mask, *self._earlier[0])
        self._measures.extend([bool(moves), area, *cv2.boundingRect(mask)])
        if layers.index % self._stride == 0:
            self._earlier.append((luma, mask))

    def save(self, path: Path) -> None:
        times, table = self._times, np.array(self._measures).reshape(-1, 6)
        moves, areas, boxes = table[:, 0], table[:, 1], table[:, 2:]
        moves[0] = moves[:2].max()  # nothing came before the first frame
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = csv.writer(file)
            rows.writerow(_COLUMNS)
            for first, last in find_events(times, moves * areas / self._earlier[0][0].size):
                frames = slice(first, last + 1)
                peak = first + int(areas[frames].argmax())
                moments = (f"{float(times[index]):.3f}" for index in (first, last, peak))
                box = _around(boxes[frames][areas[frames] > 0])
                rows.writerow([*moments, areas[peak], *box, first, last])


def _changed(
    luma: np.ndarray, mask: np.ndarray, old_luma: np.ndarray, old_mask: np.ndarray
) -> bool:
    either = mask | old_mask
    relit = (cv2.absdiff(luma, old_luma) > _CHANGE) & either
    # For a faint subject. Eroding takes away the rim, which wavers even at rest.
    reshaped = cv2.erode(mask ^ old_mask, np.ones((2, 2), np.uint8))
    least = max(_LEAST_CHANGE * cv2.countNonZero(either), _STRAY_PIXELS)
    return cv2.countNonZero(relit | reshaped) > least


def _around(boxes: np.ndarray) -> list[int]:
    corner = boxes[:, :2].min(axis=0)
    return [*corner, *(boxes[:, :2] + boxes[:, 2:]).max(axis=0) - corner]
