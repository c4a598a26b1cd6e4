import numpy as np
import pytest

from cleanplate.separation.shots.sampling import MOST_SAMPLES, least_needed


@pytest.mark.parametrize("origin", [0, 1450])
@pytest.mark.parametrize("length", [100, 448, 1000, 2399])
def test_samples_are_spread_evenly_and_keep_step_with_no_rhythm(length, origin):
    kept = []
    for index in range(length):
        kept.append(index)
        if len(kept) > MOST_SAMPLES:
            kept.remove(least_needed(kept, origin))
    assert np.diff([0, *kept, length]).max() <= 2 * length / MOST_SAMPLES
    assert np.ptp(np.histogram(kept, 4, (0, length))[0]) <= 2
    for rhythm in 2, 4, 8:
        assert np.bincount(np.remainder(kept, rhythm)).max() < 1.5 * MOST_SAMPLES / rhythm
