"""Reading single images. Pixels are grey or RGB arrays, upright."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps

from cleanplate.core.errors import CleanplateError
from cleanplate.media.source import check_size, too_large_error
from cleanplate.media.stills import tiff

TIFF_SUFFIXES = {".tif", ".tiff", ".btf"}
PHOTO_SUFFIXES = TIFF_SUFFIXES | {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp", ".heic", ".heif", ".hif"),
    *(".avif", ".jp2", ".tga", ".pgm", ".ppm", ".pnm"),
}
# Not all that Pillow knows: it would hand a PostScript file, whatever its name, to Ghostscript.
_FORMATS = ["JPEG", "PNG", "BMP", "WEBP", "HEIF", "AVIF", "JPEG2000", "PPM", "GIF", "TGA"]

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # we have our own limit


class Header(NamedTuple):
    size: tuple[int, int]  # upright
    has_colour: bool


class DamagedImage(CleanplateError):
    pass


def read_header(path: Path) -> Header:
    with reading(path):
        if path.suffix.lower() in TIFF_SUFFIXES:
            return Header(*tiff.read_header(path))
        with _open(path) as image:
            # Asking a PNG for EXIF that its header lacks would decode it.
            exif = image.getexif() if image.format != "PNG" or "exif" in image.info else {}
            is_turned = exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            size = (image.height, image.width) if is_turned else image.size
            return Header(size, Image.getmodebase(image.mode) != "L")


def read_still(path: Path) -> np.ndarray:
    """Deep images keep their values; 8-bit colour becomes sRGB. Transparency is dropped."""
    with reading(path):
        if path.suffix.lower() in TIFF_SUFFIXES:
            return tiff.read_first_page(path)
        with _open(path) as image:
            if any(";16" in str(tile.args) for tile in image.tile if image.format == "PNG"):
                image.load()  # reports damage, about which OpenCV would print
                return _read_deep(path)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith(("I", "F")):
                return np.asarray(image)
            is_grey = Image.getmodebase(image.mode) == "L"
            return np.asarray(image.convert("L") if is_grey else _in_srgb(image))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Image libraries raise errors of every class at a damaged file."""
    try:
        yield
    except CleanplateError, MemoryError:
        raise
    except Image.DecompressionBombError:
        raise too_large_error(path) from None
    except Exception as error:
        raise DamagedImage(f"{path.name} is not an image, or is too damaged to read.") from error


@contextmanager
def _open(path: Path) -> Iterator[ImageFile.ImageFile]:
    Image.init()
    with Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN]) as image:
        check_size(path, *image.size)
        yield image


def _read_deep(path: Path) -> np.ndarray:
    """Pillow would cut 16-bit colour to 8 bits."""
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    assert pixels is not None
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode != "RGB":
        image = image.convert("RGBA").convert("RGB")
    transform = _to_srgb(profile) if profile else None
    return transform.apply(image) if transform else image


@lru_cache(4)
def _to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), "RGB", "RGB")
    except ImageCms.PyCMSError:  # viewers, too, pass over a profile that they cannot use
        return None
