"""Every way of storing a photo's colour gives the same picture."""

import sys

import av
import cv2
import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from PIL import Image

from cleanplate.core.errors import CleanplateError
from cleanplate.media import open_source, read_picture
from cleanplate.media.stills.images import read_header, read_still

RED = np.full((32, 48, 3), (200, 60, 50), np.uint8)
RED_IN_P3 = np.full_like(RED, (185, 72, 59))
YCBCR = np.full_like(RED, (101, 99, 199))
CMYK = np.full((32, 48, 4), (0, 179, 191, 55), np.uint8)
P3 = imagecodecs.cms_profile("displayp3")
P3_NUMBERS = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}


def heic(pixels, mode="RGB", **options):
    image = pillow_heif.from_bytes(mode, (48, 32), pixels.tobytes())
    return lambda path: image.save(path, quality=-1, chroma=444, **options)


def tiff(pixels, photometric, **options):
    return lambda path: tifffile.imwrite(path, pixels, photometric=photometric, **options)


def by_ffmpeg(codec, layout):
    def write(path):
        context = av.CodecContext.create(codec, "w")
        context.width, context.height, context.pix_fmt = 48, 32, layout
        context.time_base = av.AVRational(1, 25)
        frame = av.VideoFrame.from_ndarray(RED).reformat(format=layout)
        path.write_bytes(b"".join(map(bytes, context.encode(frame) + context.encode(None))))

    return write


WRITERS = {
    "cmyk.tif": tiff(CMYK, "separated"),
    "deep cmyk.tif": tiff(
        np.moveaxis(CMYK * np.uint16(257), 2, 0), "separated", planarconfig="separate"
    ),
    "cmyk.jpg": lambda path: Image.frombytes("CMYK", (48, 32), CMYK).save(path, quality=100),
    "ycbcr.tif": tiff(YCBCR, "ycbcr", subsampling=(1, 1)),
    "ycbcr 420.tif": by_ffmpeg("tiff", "yuv420p"),
    "ycbcr jpeg.tif": tiff(RED, "rgb", compression="jpeg"),
    "lab.tif": tiff(np.full_like(RED, (121, 55, 39)), "cielab"),
    "p3.tif": tiff(RED_IN_P3, "rgb", iccprofile=P3),
    "deep p3.tif": tiff(RED_IN_P3 * np.uint16(257), "rgb", iccprofile=P3),
    "p3 profile.heic": heic(RED_IN_P3, icc_profile=P3),
    "p3 numbers.heic": heic(RED_IN_P3, **P3_NUMBERS),
    "deep p3.heic": heic(RED_IN_P3 * np.uint16(257), "RGB;16", **P3_NUMBERS),
    "p3.avif": lambda path: path.write_bytes(
        imagecodecs.avif_encode(RED_IN_P3, 95, primaries=12, transfer=13)
    ),
    "deep.ppm": lambda path: cv2.imwrite(str(path), RED[..., ::-1] * np.uint16(257)),
    "deep.dpx": by_ffmpeg("dpx", "gbrp10le"),
    "plain.dpx": by_ffmpeg("dpx", "rgb24"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_red_is_red(tmp_path, name):
    WRITERS[name](tmp_path / name)
    pixels = read_still(tmp_path / name)
    assert pixels.dtype == (np.uint16 if "deep" in name else np.uint8)
    assert abs(pixels / (257 if "deep" in name else 1) - RED).max() < 4
    assert read_header(tmp_path / name)[:2] == ((48, 32), True)


def test_an_exr_gives_the_display_window_of_its_finished_layer(tmp_path):
    light = np.random.default_rng(0).uniform(0, 9, (6, 8, 3)).astype(np.float32)
    channels = {
        f"{layer}.{name}": gain * light[..., i]
        for layer, gain in (("Albedo", 0), ("View.Combined", 1))
        for i, name in enumerate("RGB")
    }
    windows = {"dataWindow": ((-2, 1), (5, 6)), "displayWindow": ((0, 0), (9, 4))}
    OpenEXR.File({k: tuple(np.int32(v)) for k, v in windows.items()}, channels).write(
        str(tmp_path / "a.exr")
    )
    assert np.array_equal(
        read_still(tmp_path / "a.exr"), np.pad(light[:4, 2:], ((1, 0), (0, 4), (0, 0)))
    )


def write_dng(path, light):
    """A sensor whose primaries are those of sRGB."""
    mosaic = np.tile(np.uint16(4095 * light.take([[0, 1], [1, 2]])), (32, 48))
    from_xyz = [3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.204, 1.057]
    tags = [
        ("DNGVersion", "B", 4, (1, 4, 0, 0)),
        ("CFARepeatPatternDim", "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),  # the pattern
        ("WhiteLevel", "H", 1, 4095),
        ("ColorMatrix1", "2i", 9, [n for value in from_xyz for n in (round(1e4 * value), 10_000)]),
        ("AsShotNeutral", "2I", 3, (1,) * 6),
    ]
    tifffile.imwrite(path, mosaic, photometric="cfa", extratags=tags, metadata=None)


def test_raw_photos_are_developed_alike_or_the_extra_is_named(tmp_path, monkeypatch):
    light = ((RED[0, 0] / 255 + 0.055) / 1.055) ** 2.4
    write_dng(tmp_path / "1.dng", light)
    write_dng(tmp_path / "2.dng", light / 4)
    with open_source(tmp_path) as source:
        bright, dark = (frame.picture.to_array()[32, 48] / 257 for frame in source.frames())
    assert np.allclose(bright, RED[0, 0], atol=3)
    assert dark[0] == pytest.approx(106, abs=3)

    monkeypatch.setitem(sys.modules, "rawpy", None)
    with pytest.raises(CleanplateError, match=r"cleanplate\[formats\]"):
        open_source(tmp_path)
    for name in "12":  # as a camera that keeps both writes them
        Image.fromarray(RED).save(tmp_path / f"{name}.jpg")
    with open_source(tmp_path) as source:
        assert source.frame_count_hint == 2


def test_a_photo_and_linear_light_can_stand_in_for_each_other(tmp_path):
    light = np.float32(((RED / 255 + 0.055) / 1.055) ** 2.4)
    (tmp_path / "shot").mkdir()
    for name in "12":
        OpenEXR.File({}, {"RGB": light}).write(str(tmp_path / "shot" / f"{name}.exr"))
    cv2.imwrite(str(tmp_path / "deep.png"), RED[..., ::-1] * np.uint16(257))
    for clip in (tmp_path / "shot", [RED] * 2, [RED * np.uint16(257)] * 2):
        for still in ("deep.png", "shot/1.exr"):
            with open_source(clip) as source:
                shown = read_picture(tmp_path / still, source.format).to_display()
            assert abs(shown - RED.astype(int)).max() <= 1
