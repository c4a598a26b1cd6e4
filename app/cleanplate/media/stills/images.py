"""Reading single images. Pixels are grey or RGB arrays, upright."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, ImageOps

from cleanplate.core.colour import Colour
from cleanplate.core.suffixes import RAW_SUFFIXES, TIFF_SUFFIXES
from cleanplate.media.source import check_size
from cleanplate.media.stills import film, raw, tiff_pages
from cleanplate.media.stills.header import Header
from cleanplate.media.stills.profiles import in_srgb
from cleanplate.media.stills.series import reading

type _Readers = tuple[Callable[[Path], Header], Callable[[Path], np.ndarray]]

_READERS: dict[str, _Readers] = {
    **dict.fromkeys(TIFF_SUFFIXES, (tiff_pages.read_header, tiff_pages.read_first_page)),
    **dict.fromkeys(RAW_SUFFIXES, (raw.read_raw_header, raw.read_raw)),
    ".dpx": (film.read_dpx_header, film.read_dpx),
    ".exr": (film.read_exr_header, film.read_exr),
}
# Not all that Pillow knows: it would hand a PostScript file, whatever its name, to Ghostscript.
_FORMATS = ["JPEG", "PNG", "BMP", "WEBP", "HEIF", "AVIF", "JPEG2000", "PPM", "GIF", "TGA"]
# The primaries and the transfer, where a file gives their numbers in place of a profile.
_NCLX, _CICP = rb"colrnclx\0(.)\0(.)", rb"\0\0\0\x04cICP(.)(.)"
_COLOUR_TAGS = {"HEIF": _NCLX, "AVIF": _NCLX, "PNG": _CICP}

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # we have our own limit


def read_header(path: Path) -> Header:
    with reading(path):
        return _readers(path)[0](path)


def read_still(path: Path) -> np.ndarray:
    """At its own depth, in sRGB if it says that it has another colour. Transparency is dropped."""
    with reading(path):
        return _readers(path)[1](path)


def is_light(path: Path) -> bool:
    """Whether that kind of image holds linear light."""
    return path.suffix.lower() == ".exr"


def _readers(path: Path) -> _Readers:
    return _READERS.get(path.suffix.lower(), (_read_photo_header, _read_photo))


def _read_photo_header(path: Path) -> Header:
    with _open(path) as image:
        # Asking a PNG for EXIF that its header lacks would decode it.
        exif = image.getexif() if image.format != "PNG" or "exif" in image.info else {}
        is_turned = exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        size = (image.height, image.width) if is_turned else image.size
        return Header(size, Image.getmodebase(image.mode) != "L")


def _read_photo(path: Path) -> np.ndarray:
    with _open(path) as image:
        pixels, profile = _pixels(path, image), image.info.get("icc_profile")
        tag = _COLOUR_TAGS.get(image.format or "")
    if pixels.ndim == 2:
        return pixels
    if tag and not profile:
        with path.open("rb") as file:
            if numbers := re.search(tag, file.read(1 << 16), re.DOTALL):
                return Colour(*map(ord, numbers.groups())).to_standard(pixels)
    return in_srgb(pixels, profile)


@contextmanager
def _open(path: Path) -> Iterator[ImageFile.ImageFile]:
    Image.init()
    with Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN]) as image:
        check_size(path, *image.size)
        yield image


def _pixels(path: Path, image: ImageFile.ImageFile) -> np.ndarray:
    """Grey, RGB or CMYK. Pillow would cut deep colour to 8 bits."""
    if image.format == "HEIF" and image.info["bit_depth"] > 8:
        deep = np.array(pillow_heif.open_heif(path, convert_hdr_to_8bit=False))
        return deep if deep.ndim == 2 else np.ascontiguousarray(deep[..., :3])
    if _is_deep_colour(image):
        image.load()  # reports damage, about which OpenCV would print
        stored = cv2.imdecode(
            np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        )
        assert stored is not None
        return stored if stored.ndim == 2 else cv2.cvtColor(stored, cv2.COLOR_BGR2RGB)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")) or image.mode in ("RGB", "CMYK"):
        return np.asarray(image)
    is_grey = Image.getmodebase(image.mode) == "L"
    return np.asarray(image.convert("L") if is_grey else image.convert("RGBA").convert("RGB"))


def _is_deep_colour(image: ImageFile.ImageFile) -> bool:
    how = image.tile[0].args if image.tile else None
    if image.format == "PPM":  # the last argument is the largest value, unless that is 255
        return isinstance(how, tuple) and how[-1] > 255
    return image.format == "PNG" and ";16" in str(how)
