"""A first look at the background, to show while the real one is worked out."""

from collections.abc import Sequence

import cv2
import numpy as np

from cleanplate.core.picture import Picture, PictureFormat

_PIXELS_READ = 12_000_000
_FEWEST_FRAMES, _MOST_FRAMES = 9, 41


def preview_frames(format: PictureFormat) -> int:
    """How many frames can be fetched and compared in a moment. Busy scenes need many."""
    return min(max(_PIXELS_READ // format.pixels, _FEWEST_FRAMES), _MOST_FRAMES)


def preview_of(pictures: Sequence[Picture]) -> Picture:
    """The median of a few pictures from all over the clip."""
    planes = zip(*(picture.planes for picture in pictures), strict=True)
    return Picture(tuple(median_of(list(plane)) for plane in planes), pictures[0].format)


def median_of(planes: list[np.ndarray]) -> np.ndarray:
    # Sinking the largest values one by one is many times faster than np.median on so few.
    for last in range(len(planes) - 1, len(planes) // 2 - 1, -1):
        for i in range(last):
            low, high = planes[i : i + 2]
            planes[i : i + 2] = cv2.min(low, high), cv2.max(low, high)
    return planes[len(planes) // 2]
