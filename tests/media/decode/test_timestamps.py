from itertools import accumulate, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from cleanplate.media.decode.timestamps import Clock, rising

STEP = 40
seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
sound_stamps = st.lists(st.integers(1, 500), min_size=2, max_size=40).map(accumulate).map(list)
any_stamps = st.lists(st.none() | st.integers(-5000, 5000), min_size=1, max_size=40)


def clocks(stamps, clock, keyframes=None):
    for number, (raw, following) in enumerate(pairwise([*stamps, None])):
        clock = clock.after(raw, following, keyframes is None or number in keyframes)
        yield clock


def repaired(stamps, *, keyframes=None, **how):
    stamped = ((clock.stamp, None) for clock in clocks(stamps, Clock(STEP, **how), keyframes))
    return [stamp for stamp, _ in rising(stamped, STEP)]


@seeded
@given(any_stamps, st.booleans(), st.sets(st.integers(0, 40)))
def test_any_stamps_come_out_rising_and_none_is_lost(stamps, reorders, keyframes):
    times = repaired(stamps, reorders=reorders, keyframes=keyframes)
    assert len(times) == len(stamps)
    assert all(earlier < later for earlier, later in pairwise(times))


@seeded
@given(any_stamps)
def test_pictures_keep_their_order(stamps):
    pictures = [picture for _, picture in rising(((s, n) for n, s in enumerate(stamps)), STEP)]
    assert pictures == list(range(len(stamps)))


@seeded
@given(sound_stamps, st.booleans())
def test_sound_stamps_are_left_alone(stamps, reorders):
    assert repaired(stamps, reorders=reorders) == stamps


@seeded
@given(sound_stamps, st.data())
def test_stamps_shuffled_among_neighbours_are_put_back(stamps, data):
    groups = (data.draw(st.permutations(stamps[i : i + 4])) for i in range(0, len(stamps), 4))
    shuffled = [stamp for group in groups for stamp in group]
    assert [stamp for stamp, _ in rising(((s, None) for s in shuffled), STEP)] == stamps


@seeded
@given(st.sets(st.integers(1, 29)))
def test_missing_stamps_are_counted_on(missing):
    steady = [STEP * number for number in range(30)]
    assert repaired([None if n in missing else s for n, s in enumerate(steady)]) == steady


@seeded
@given(st.integers(1, 28), st.integers(-(10**6), 10**6))
def test_one_stray_stamp_moves_no_other(place, stray):
    steady = [STEP * number for number in range(30)]
    stamps = [*steady[:place], stray, *steady[place + 1 :]]
    if abs(stray - steady[place]) > STEP:
        assert repaired(stamps) == steady
    assert repaired(stamps)[-1] == steady[-1]


@seeded
@given(sound_stamps, sound_stamps, st.integers(1000, 10**6))
def test_a_clock_that_starts_afresh_is_joined_on(first, second, lead):
    first = [stamp + second[-1] + lead for stamp in first]
    shift = first[-1] + STEP - second[0]
    assert repaired(first + second) == first + [stamp + shift for stamp in second]


def test_a_long_gap_is_closed_only_where_the_format_resets_its_clock():
    stamps = [0, 40, 90_000, 90_040]
    assert repaired(stamps) == stamps
    assert repaired(stamps, longest_gap=10_000) == [0, 40, 80, 120]
