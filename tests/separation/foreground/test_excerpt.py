import numpy as np
import pytest

from cleanplate.separation.foreground.excerpt import Excerpt
from cleanplate.separation.measures import grown


@pytest.mark.parametrize("seed", range(20))
def test_an_excerpt_is_the_rows_and_columns_near_the_mask(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 90, 2)
    mask = (random.random(shape) < seed / 3000).view(np.uint8)
    proxy = random.random((3, *shape), np.float32)
    near = grown(mask, 3)
    rows, columns = near.any(axis=1), near.any(axis=0)

    excerpt = Excerpt(mask, margin=3)
    assert bool(excerpt) == mask.any()
    assert np.array_equal(excerpt.of(proxy), proxy[:, rows][..., columns])
    assert np.array_equal(
        excerpt.put_back(excerpt.of(proxy[0])), proxy[0] * np.outer(rows, columns)
    )
