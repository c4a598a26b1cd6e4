"""From a shot's poses and a few of its pictures to the panorama."""

from collections.abc import Callable
from tempfile import TemporaryFile

import cv2
import numpy as np

from cleanplate.separation.registration.panorama.cameras import level_cameras
from cleanplate.separation.registration.panorama.coverage import covering, smeared
from cleanplate.separation.registration.panorama.exposure import SWATCH, gain_fields
from cleanplate.separation.registration.panorama.mosaic import Mosaic
from cleanplate.separation.registration.panorama.surfaces import (
    flat_cameras,
    resolutions,
    surface_for,
)

_GREY_PIXELS = 250_000  # the size at which the pictures of a wide pan are matched


def panorama_of(
    poses: np.ndarray, picture_at: Callable[[int], np.ndarray], check: Callable[[], None]
) -> np.ndarray:
    """Height x width x (the pictures' channels, then alpha), at their depth.

    `picture_at(index)` gives a frame's empty scene; it is asked for a few, in rising order.
    `check` is called often, and may raise to cancel.
    """
    is_smeared = smeared(poses)
    chosen = covering(poses, is_smeared)
    if len(chosen) == 1:
        check()
        picture = picture_at(chosen[0])
        return np.dstack([picture, np.full(picture.shape[:2], _white(picture), picture.dtype)])
    # No picture can be placed before all are seen, so they wait on disk.
    with TemporaryFile() as spool:
        greys, swatches = [], []
        for index in chosen:
            check()
            picture = picture_at(index)
            np.save(spool, picture)
            small = _reduced(picture)
            swatches.append(cv2.resize(small, SWATCH[::-1], interpolation=cv2.INTER_AREA))
            greys.append(_grey(small))
        shape = picture.shape[:2]
        cameras = flat_cameras(poses[chosen], shape)
        is_cylinder = cameras is None
        if cameras is None:
            cameras = level_cameras(poses[chosen], greys, check)
        surface = surface_for(cameras, shape, is_cylinder=is_cylinder)
        details = resolutions(cameras, shape, is_cylinder=is_cylinder) / surface.scale
        fields = gain_fields(cameras, np.stack(swatches))
        mosaic = Mosaic(surface, picture)
        spool.seek(0)
        for index, camera, gains, detail in zip(chosen, cameras, fields, details, strict=True):
            check()
            mosaic.paint(np.load(spool), camera, gains, float(detail), is_smeared=is_smeared[index])
    return mosaic.pixels


def _white(picture: np.ndarray) -> int:
    return np.iinfo(picture.dtype).max


def _reduced(picture: np.ndarray) -> np.ndarray:
    """A small float copy, with white at 1."""
    scale = min(1, (_GREY_PIXELS / (picture.shape[0] * picture.shape[1])) ** 0.5)
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return small.astype(np.float32) / _white(picture)


def _grey(small: np.ndarray) -> np.ndarray:
    """Stretched, because deep pictures seldom fill their range."""
    grey = np.atleast_3d(small).mean(axis=2)
    return (grey * (255 / (grey.max() or 1))).round().astype(np.uint8)
