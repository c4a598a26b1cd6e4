"""The frames that film and effects work is handed around in: DPX and OpenEXR."""

import struct
from pathlib import Path
from typing import Any

import av
import numpy as np
lazy import OpenEXR

from cleanplate.media.source import Recording, check_size, usual_rate
from cleanplate.media.stills.header import Header

# Places in a DPX header, from SMPTE 268M.
_DATA, _ORIENTATION, _SIZE, _DESCRIPTOR = 4, 768, 772, 800
_FILM_RATE, _TIMECODE, _TELEVISION_RATE, _WHOLE_HEADER = 1724, 1920, 1940, 2048
_LUMA, _MIRRORED, _UPSIDE_DOWN = 6, 1, 2


def read_dpx_header(path: Path) -> Header:
    with path.open("rb") as file:
        head = file.read(_WHOLE_HEADER)
    size = _fields(head, "2I", _SIZE)
    check_size(path, *size)
    recording = Recording()
    if _fields(head, "I", _DATA)[0] >= _WHOLE_HEADER:
        rates = [_fields(head, "f", place)[0] for place in (_TELEVISION_RATE, _FILM_RATE)]
        rate = next((rate for rate in rates if 1 <= rate < 1e6), None)
        digits = f"{_fields(head, 'I', _TIMECODE)[0]:08x}"  # all f if there is none
        timecode = ":".join(digits[i : i + 2] for i in (0, 2, 4, 6)) if digits.isdecimal() else None
        recording = Recording(1 / usual_rate(rate) if rate else None, timecode=timecode)
    return Header(size, head[_DESCRIPTOR] != _LUMA, recording)


def read_dpx(path: Path) -> np.ndarray:
    """Codes of 10 and 12 bits are scaled to 16, and no curve is applied."""
    data = path.read_bytes()
    check_size(path, *_fields(data, "2I", _SIZE))
    try:
        (frame,) = av.VideoCodecContext.create("dpx", "r").decode(av.Packet(data))
    except av.error.PatchWelcomeError as error:
        raise NotImplementedError from error
    is_deep = frame.format.components[0].bits > 8
    layouts = ("gray", "gray16le") if data[_DESCRIPTOR] == _LUMA else ("rgb24", "rgb48le")
    pixels = frame.to_ndarray(format=layouts[is_deep])
    (orientation,) = _fields(data, "H", _ORIENTATION)
    down, across = (orientation < 4 and orientation & flip for flip in (_UPSIDE_DOWN, _MIRRORED))
    return np.ascontiguousarray(pixels[:: -1 if down else 1, :: -1 if across else 1])


def read_exr_header(path: Path) -> Header:
    with OpenEXR.File(str(path), header_only=True) as file:
        header = file.header()
        width, height = np.ptp(header["displayWindow"], axis=0) + 1
        check_size(path, int(width), int(height))
        check_size(path, *(np.ptp(header["dataWindow"], axis=0) + 1).tolist())
        rate, code = header.get("framesPerSecond"), header.get("timeCode")
        recording = Recording(
            1 / rate if rate else None,
            timecode=code and _timecode(code),
            chromaticities=header.get("chromaticities"),
        )
        names = _picture_channels([channel.name for channel in header["channels"]])
    return Header((int(width), int(height)), len(names) > 1, recording)


def read_exr(path: Path) -> np.ndarray:
    """The display window. What the file stores may be a part of it, or reach beyond it."""
    width, height = read_exr_header(path).size
    with OpenEXR.File(str(path), separate_channels=True) as file:
        header, channels = file.header(), file.channels()
        stored = np.dstack([channels[name].pixels for name in _picture_channels(list(channels))])
        left, top = header["dataWindow"][0] - header["displayWindow"][0]
    pixels = np.zeros((height, width, stored.shape[2]), np.float32)
    seen = stored[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
    pixels[max(top, 0) :, max(left, 0) :][: len(seen), : seen.shape[1]] = seen
    return pixels if pixels.shape[2] > 1 else pixels[..., 0]


def _fields(head: bytes, layout: str, place: int) -> Any:
    order = {b"SDPX": ">", b"XPDS": "<"}.get(head[:4])
    if order is None:
        raise NotImplementedError
    return struct.unpack_from(order + layout, head, place)


def _timecode(code: Any) -> str:
    mark = ";" if code.dropFrame else ":"
    return f"{code.hours:02}:{code.minutes:02}:{code.seconds:02}{mark}{code.frame:02}"


def _picture_channels(names: list[str]) -> list[str]:
    """R, G and B, or those of a render's finished layer; else the one grey channel."""
    layers = [name[:-1] for name in names if name.rpartition(".")[2] == "R"]
    layers = [layer for layer in layers if {f"{layer}G", f"{layer}B"} <= set(names)]
    finished = "combined.", "beauty.", "rgba."
    if layers:
        layer = min(layers, key=lambda layer: (bool(layer), not layer.lower().endswith(finished)))
        return [layer + colour for colour in "RGB"]
    greys = [name for name in names if name != "A"]
    if len(greys) != 1:
        raise NotImplementedError
    return greys
