"""One page of a TIFF file: its pixels, and what the file says of their size and time."""

import logging
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from cleanplate.media.source import Recording, check_size, interval_of
from cleanplate.media.stills.header import Header
from cleanplate.media.stills.profiles import in_srgb
from cleanplate.media.stills.series import as_colours

_SECONDS = {
    **dict.fromkeys(["s", "sec", "second", "seconds"], 1),
    **dict.fromkeys(["ms", "msec"], 1e-3),
    **dict.fromkeys(["us", "usec", "µs"], 1e-6),
    **dict.fromkeys(["min", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hour", "hours"], 3600),
}
_UNITS: dict[int, str] = {tifffile.RESUNIT.CENTIMETER: "cm", tifffile.RESUNIT.MICROMETER: "µm"}
_JPEG = tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG  # its decoder gives RGB

# It logs what is wrong with a file, which our notes and errors say more plainly.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_header(path: Path) -> Header:
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        size = page.imagewidth, page.imagelength
        check_size(path, *size)
        has_pages = file.pages.is_multipage or (file.imagej_metadata or {}).get("images", 1) > 1
        has_colour = page.samplesperpixel > 2 or _has_palette(page) or _has_two_channels(page)
        upright = size[::-1] if _orientation(page) > 4 else size
        return Header(upright, has_colour, recording_of(file), has_pages)


def read_first_page(path: Path) -> np.ndarray:
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        check_size(path, page.imagewidth, page.imagelength)
        return pixels_of(values_of(page), page)


def values_of(page: tifffile.TiffPage | tifffile.TiffFrame) -> np.ndarray:
    like = page.keyframe
    assert like is not None
    if like.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise NotImplementedError
    if like.photometric == PHOTOMETRIC.YCBCR and like.compression not in _JPEG:
        # tifffile neither converts this nor undoes its subsampling; libtiff does both.
        data = np.memmap(page.parent.filehandle.path, mode="r")
        return imagecodecs.tiff_decode(data, index=page.index, asrgb=True)[..., :3]
    values = page.asarray()
    return np.moveaxis(values, 0, -1) if like.axes.startswith("S") else values


def pixels_of(values: np.ndarray, page: tifffile.TiffPage) -> np.ndarray:
    """Upright grey or RGB, from values whose samples come last."""
    is_bilevel = values.dtype == bool
    if is_bilevel:
        values = values * np.uint8(255)
    if values.ndim == 3:
        values = _without_extras(values, page)
    if _has_palette(page):
        assert page.colormap is not None
        values = (page.colormap.T >> 8).astype(np.uint8)[values]
    elif _is_negative(page) and values.dtype.kind == "u":
        values = values ^ values.dtype.type(255 if is_bilevel else 2**page.bitspersample - 1)
    orientation = _orientation(page)
    if orientation > 4:
        values = values.swapaxes(0, 1)
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return np.ascontiguousarray(values[:: -1 if down else 1, :: -1 if across else 1])


def recording_of(file: tifffile.TiffFile) -> Recording:
    page = file.pages.first
    with suppress(ValueError, TypeError, ZeroDivisionError, ElementTree.ParseError):
        if (ome := file.ome_metadata) and (
            pixels := ElementTree.fromstring(ome).find(".//{*}Pixels")
        ) is not None:
            return _ome_recording(pixels.attrib)
        if imagej := file.imagej_metadata:
            seconds = float(imagej.get("finterval", 0)) * _SECONDS.get(imagej.get("tunit", "s"), 0)
            unit = imagej.get("unit") or _UNITS.get(page.resolutionunit)
            return Recording(interval_of(seconds), page.resolution if unit else None, unit)
    unit = _UNITS.get(page.resolutionunit)  # inches are a printer's, and seldom meant
    return Recording(None, page.resolution if unit else None, unit)


def _ome_recording(pixels: dict[str, str]) -> Recording:
    unit = _SECONDS.get(pixels.get("TimeIncrementUnit", "s"), 0)
    interval = interval_of(float(pixels.get("TimeIncrement", 0)) * unit)
    if not (across := pixels.get("PhysicalSizeX")):
        return Recording(interval)
    resolution = 1 / float(across), 1 / float(pixels.get("PhysicalSizeY", across))
    return Recording(interval, resolution, pixels.get("PhysicalSizeXUnit", "µm"))


def _without_extras(values: np.ndarray, page: tifffile.TiffPage) -> np.ndarray:
    if _has_two_channels(page):
        return as_colours(np.unstack(values, axis=2))
    if values.shape[2] < 3:
        return values[..., 0]
    colours = np.ascontiguousarray(
        values[..., : 4 if page.photometric == PHOTOMETRIC.SEPARATED else 3]
    )
    if colours.dtype not in (np.uint8, np.uint16):
        return colours[..., :3]
    if page.photometric == PHOTOMETRIC.CIELAB:
        colours[..., 1:] ^= 1 << page.bitspersample - 1  # TIFF's a and b are signed, and ICC's not
        lab, srgb = imagecodecs.cms_profile("lab4"), imagecodecs.cms_profile("srgb")
        return imagecodecs.cms_transform(colours, lab, srgb, planar=False)
    return in_srgb(colours, page.iccprofile)


def _has_two_channels(page: tifffile.TiffPage) -> bool:
    """Rather than grey and alpha."""
    return page.samplesperpixel == 2 and not any(page.extrasamples)


def _has_palette(page: tifffile.TiffPage) -> bool:
    """In a lab's files a table only says how to show the values that were measured."""
    is_measured = page.parent.is_imagej or page.parent.is_ome or page.bitspersample > 8
    return page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None and not is_measured


def _is_negative(page: tifffile.TiffPage) -> bool:
    """ImageJ marks a file so when only its display is inverted."""
    return page.photometric == PHOTOMETRIC.MINISWHITE and not page.parent.is_imagej


def _orientation(page: tifffile.TiffPage) -> int:
    return int(page.tags.valueof("Orientation", 1))
