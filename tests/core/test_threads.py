import threading
from itertools import count

import pytest

from cleanplate.core.threads import in_background, mapped_ahead, with_head_start


@pytest.mark.parametrize("length", [0, 3, 5, 9])
def test_a_head_start_keeps_every_item_in_order(length):
    with with_head_start(iter(range(length)), 5) as items:
        assert list(items) == list(range(length))


def test_a_head_start_begins_unasked_and_goes_no_further_than_told():
    numbers, reached = count(), threading.Event()

    def items():
        for number in numbers:
            if number == 4:
                reached.set()
            yield number

    with with_head_start(items(), 5):
        assert reached.wait(30)
    assert next(numbers) == 5


def test_an_error_in_a_head_start_comes_in_its_turn():
    with with_head_start((1 / n for n in (1, 2, 0)), 5) as items:
        assert (next(items), next(items)) == (1, 0.5)
        with pytest.raises(ZeroDivisionError):
            next(items)


@pytest.mark.parametrize("length", [0, 3, 4, 30])
@pytest.mark.parametrize("bundle", [1, 4])
def test_bundles_lose_no_item_and_keep_the_order(length, bundle):
    taken = []
    with in_background(taken.append, bundle=bundle) as take:
        for square in mapped_ahead(lambda n: n * n, range(length), 2, bundle):
            take(square)
    assert taken == [n * n for n in range(length)]


def test_an_error_in_the_last_part_of_a_bundle_is_raised():
    with pytest.raises(ZeroDivisionError), in_background(lambda n: 1 / n, bundle=4) as take:
        take(0)
