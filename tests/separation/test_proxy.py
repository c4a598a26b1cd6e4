import numpy as np
import pytest

from cleanplate.core.picture import Picture
from cleanplate.separation.proxy import proxy_of, proxy_shape


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    "size", [(320, 240), (1280, 720), (1920, 1080), (1922, 1082), (1919, 1079), (3840, 2160)]
)
def test_a_view_has_each_part_of_the_picture_in_its_place(size, dtype):
    def waves(width, height):
        x, y = ((np.arange(side) + 0.5) / side for side in (width, height))
        return 0.5 + 0.25 * (np.sin(60 * x) + np.sin(40 * y)[:, None])

    picture = Picture.from_array((waves(*size) * np.iinfo(dtype).max).round().astype(dtype))
    shape = proxy_shape(picture.format)
    view = proxy_of(picture, shape)
    assert abs(view[0] - 255 * waves(*shape[::-1])).max() < 2.5
    assert not view[1:].any()
