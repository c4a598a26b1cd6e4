"""Cameras' RAW photos, developed by LibRaw."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cleanplate.media.source import check_size
from cleanplate.media.stills.header import Header
from cleanplate.media.stills.series import MissingExtra

_TRANSPOSED = 4  # a bit of LibRaw's `flip`
_SRGB_CURVE = 2.4, 12.92


def read_raw_header(path: Path) -> Header:
    with _opened(path) as raw:
        size = raw.sizes.width, raw.sizes.height
        return Header(size[::-1] if raw.sizes.flip & _TRANSPOSED else size, has_colour=True)


def read_raw(path: Path) -> np.ndarray:
    """16-bit sRGB in the camera's white balance. No photo's brightness depends on its content."""
    with _opened(path) as raw:
        pixels = raw.postprocess(
            use_camera_wb=True,
            no_auto_bright=True,
            adjust_maximum_thr=0,
            gamma=_SRGB_CURVE,
            output_bps=16,
        )
    return pixels if pixels.shape[2] > 1 else pixels[..., 0]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        import rawpy
    except ImportError:
        raise MissingExtra(path, "a camera's RAW photo") from None
    try:
        with rawpy.imread(str(path)) as raw:
            check_size(path, raw.sizes.width, raw.sizes.height)
            yield raw
    except rawpy.LibRawFileUnsupportedError as error:
        raise NotImplementedError from error
