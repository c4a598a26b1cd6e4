"""Writing still images."""

import io
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
lazy import OpenEXR
lazy import tifffile

from cleanplate.core.colour import CHROMATICITIES, SRGB, Colour
from cleanplate.core.picture import Picture
from cleanplate.media.source import Recording

_COLOUR_MARGIN = np.ones((9, 9), np.uint8)
_PNG_HEAD = 33  # bytes: the signature and the first chunk


def near_foreground(matte: np.ndarray) -> np.ndarray:
    """Where a cut-out keeps its colour.

    Blanking the rest makes files small and quick to write. The margin keeps dark fringes out when
    an editor scales the picture.
    """
    return cv2.dilate(cv2.threshold(matte, 0, 255, cv2.THRESH_BINARY)[1], _COLOUR_MARGIN)


def write_still(path: Path, pixels: np.ndarray, suffix: str) -> None:
    """Write grey or RGB pixels, with or without alpha, in the format that `suffix` names."""
    path.write_bytes(_encoded(pixels, suffix))


def as_png(picture: Picture, matte: np.ndarray | None, _: Recording) -> bytes:
    """In the source's own colour, which a chunk names if it is not an ordinary screen's."""
    colour = picture.format.colour
    pixels = picture.to_array() if picture.format.coding else picture.to_own_array()
    data = _encoded(_with_alpha(pixels, matte), ".png")
    if not colour.needs_converting or max(colour.primaries, colour.transfer) > 255:
        return data
    chunk = b"cICP" + bytes([colour.primaries, colour.transfer, 0, 1])  # RGB, of the full range
    framed = struct.pack(">I8sI", 4, chunk, zlib.crc32(chunk))
    return data[:_PNG_HEAD] + framed + data[_PNG_HEAD:]


def as_tiff(picture: Picture, matte: np.ndarray | None, _: Recording) -> bytes:
    """In the source's own colour and units."""
    values, file = _with_alpha(picture.to_values(), matte), io.BytesIO()
    photometric = "rgb" if values.ndim == 3 else "minisblack"
    tifffile.imwrite(file, values, photometric=photometric, metadata=None)
    return file.getvalue()


def as_exr(picture: Picture, matte: np.ndarray | None, recording: Recording) -> bytes:
    """Linear light in the source's own primaries. Alpha is premultiplied, as the format asks."""
    format, values = picture.format, picture.to_values()
    if not format.coding:
        # Effects programs take ordinary pictures for sRGB, and so do we when we read this back.
        values = (format.colour if format.colour.has_own_curve else Colour(transfer=SRGB)).light(
            values
        )
    if matte is not None:
        values = _with_alpha(values, matte)
        values[..., :3] *= values[..., 3:]
    is_measured = format.coding and not format.coding.is_light
    if not is_measured and abs(values).max() <= np.finfo(np.float16).max:
        values = values.astype(np.float16)
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    points = np.ravel(CHROMATICITIES.get(format.colour.primaries, [])).tolist()
    if chromaticities := recording.chromaticities or (format.colour.needs_converting and points):
        header["chromaticities"] = tuple(chromaticities)
    name = "Y" if values.ndim == 2 else "RGBA"[: values.shape[2]]
    file = io.BytesIO()
    OpenEXR.File(header, {name: np.ascontiguousarray(values)}).write(file)
    return file.getvalue()


def _with_alpha(pixels: np.ndarray, matte: np.ndarray | None) -> np.ndarray:
    """RGBA, which is black where it is far from opaque, or as it was if there is no matte."""
    if matte is None:
        return pixels
    pixels = cv2.copyTo(pixels, near_foreground(matte))
    pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGBA if pixels.ndim == 2 else cv2.COLOR_RGB2RGBA)
    opaque = 1 if pixels.dtype.kind == "f" else 256**pixels.itemsize - 1
    pixels[..., 3] = matte * pixels.dtype.type(opaque / 255)
    return pixels


def _encoded(pixels: np.ndarray, suffix: str) -> bytes:
    if pixels.shape[2:] == (2,):  # OpenCV writes alpha only beside colour
        pixels = pixels[..., [0, 0, 0, 1]]
    if pixels.ndim == 3:
        order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        pixels = cv2.cvtColor(pixels, order)
    return cv2.imencode(suffix, pixels)[1].tobytes()
