"""Keeping a few frames whole, evenly spread over a shot whose length is not yet known."""

from collections.abc import Iterable

from cleanplate.core.picture import PictureFormat

MOST_SAMPLES = 56
_FEWEST_SAMPLES = 12
_SAMPLE_BYTES = 1_200_000_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def most_samples(format: PictureFormat) -> int:
    return min(max(_SAMPLE_BYTES // format.bytes, _FEWEST_SAMPLES), MOST_SAMPLES)


def least_needed(indices: Iterable[int], origin: int) -> int:
    """The sample to drop. `origin` is the place of index 0 among the frames seen so far.

    Multiples of the golden ratio fall evenly into any range of fractions. So whatever is left is
    evenly spread, and keeps step with no rhythm of the scene or the codec.
    """
    return max(indices, key=lambda index: (origin + index) * _GOLDEN_RATIO % 1)
