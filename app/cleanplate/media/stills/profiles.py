"""Bringing a photo to sRGB from the colour that its profile describes."""

import io
from contextlib import suppress
from functools import lru_cache

import imagecodecs
import numpy as np
from PIL import ImageCms


def in_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """From RGB or CMYK in 8 or 16 bits. Like viewers, it passes over a profile that is no use."""
    space = "rgb" if pixels.shape[2] == 3 else "cmyk"
    if profile and _changes(profile, space):
        srgb = imagecodecs.cms_profile("srgb")
        with suppress(imagecodecs.CmsError):
            return imagecodecs.cms_transform(pixels, profile, srgb, colorspace=space, planar=False)
    if space == "rgb":
        return pixels
    paper = ~pixels / np.float32(np.iinfo(pixels.dtype).max)
    return (~pixels[..., :3] * paper[..., 3:] + 0.5).astype(pixels.dtype)


@lru_cache(4)
def _changes(profile: bytes, space: str) -> bool:
    try:
        opened = ImageCms.getOpenProfile(io.BytesIO(profile))
    except ImageCms.PyCMSError:
        return False
    name = ImageCms.getProfileDescription(opened).lower()
    is_srgb = "srgb" in name and "linear" not in name
    return opened.profile.xcolor_space.strip().lower() == space and not is_srgb
