"""Writing still images and stacks."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
lazy import tifffile


def write_still(path: Path, pixels: np.ndarray, suffix: str) -> None:
    """Write grey or RGB pixels, with or without alpha, in the format that `suffix` names."""
    if pixels.shape[2:] == (2,):  # OpenCV writes alpha only beside colour
        pixels = pixels[..., [0, 0, 0, 1]]
    if pixels.ndim == 3:
        order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        pixels = cv2.cvtColor(pixels, order)
    path.write_bytes(cv2.imencode(suffix, pixels)[1].data)


@contextmanager
def stack_writer(path: Path, size: int) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that adds a page to a TIFF stack of about `size` bytes."""

    def append(page: np.ndarray) -> None:
        try:
            file.write(page, contiguous=True, photometric="rgb" if page.ndim == 3 else "minisblack")
        except OSError as error:  # NumPy reports a write that fell short with no number
            raise OSError(error.errno or errno.ENOSPC, error.strerror) from error

    with tifffile.TiffWriter(path, bigtiff=size > 3 * 2**30) as file:
        yield append
