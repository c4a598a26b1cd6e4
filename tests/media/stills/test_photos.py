"""Folders of photos and TIFF stacks."""

import struct

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms

from cleanplate.core.picture import PictureFormat
from cleanplate.media import open_source, read_picture
from media_files import numbered, numbers, passing_square, read_stills

DEEP = np.random.default_rng(0).integers(477, 577, (6, 20, 30), np.uint16)


def test_photos_come_in_numeric_order_and_strays_are_ignored(tmp_path):
    names = ["IMG_2.JPG", "img_9.jpeg", "IMG_10.Png", "IMG_11.tif", "IMG_12.heic", "IMG_100.webp"]
    pillow_heif.register_heif_opener()
    for number, name in enumerate(names):
        Image.fromarray(numbered(number)).save(tmp_path / name)
    for stray in ("Thumbs.db", "._IMG_2.JPG", "notes.txt", "IMG_2.xmp"):
        (tmp_path / stray).write_text("not a picture")
    (tmp_path / "IMG_5.jpg").mkdir()
    Image.fromarray(numbered(99)).save(tmp_path / f"{tmp_path.name}_plate.png")
    with open_source(tmp_path) as source:
        assert numbers(source.frames()) == list(range(len(names)))
        assert source.notes == []


def test_damaged_and_misshapen_photos_are_left_out_and_named(tmp_path):
    for number in range(1, 6):
        Image.fromarray(numbered(number)).save(tmp_path / f"{number}.jpg")
    Image.fromarray(numbered(0, 24, 16)).save(tmp_path / "0 thumbnail.jpg")
    Image.fromarray(numbered(6, 192, 128)).save(tmp_path / "6.jpg")
    (tmp_path / "2.jpg").write_bytes(b"")
    (tmp_path / "4.jpg").write_bytes((tmp_path / "4.jpg").read_bytes()[:-300])
    with open_source(tmp_path) as source:
        assert numbers(source.frames()) == [1, 3, 5, 6]
        assert (source.format.width, source.format.height) == (96, 64)
        assert source.notes[0].endswith("0 thumbnail.jpg, 2.jpg, 4.jpg.")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_every_exif_orientation_gives_the_upright_picture(tmp_path, suffix):
    scene = passing_square()[0]
    across = scene.swapaxes(0, 1)
    stored = [scene, scene[:, ::-1], scene[::-1, ::-1], scene[::-1]]
    stored += [across, across[::-1], across[::-1, ::-1], across[:, ::-1]]
    for orientation, pixels in enumerate(stored, 1):
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(pixels).save(tmp_path / f"{orientation}{suffix}", exif=exif)
    pictures, _ = read_stills(tmp_path)
    assert len(pictures) == 8
    assert abs(pictures - scene.astype(int)).mean() < 5


def test_a_colour_profile_is_converted_to_srgb(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace("sRGB".encode("utf-16-be"), "Swap".encode("utf-16-be"))
    swapped = profile.replace(b"rXYZ", b"____").replace(b"gXYZ", b"rXYZ").replace(b"____", b"gXYZ")
    for name in "ab":
        Image.new("RGB", (8, 8), (200, 40, 40)).save(tmp_path / f"{name}.png", icc_profile=swapped)
    assert np.allclose(read_stills(tmp_path)[0], (40, 200, 40), atol=2)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("colour", [False, True])
def test_deep_photos_keep_their_values(tmp_path, suffix, colour):
    frames = np.stack([DEEP, DEEP + 1, DEEP + 2], axis=-1) if colour else DEEP
    for number, frame in enumerate(frames):
        cv2.imwrite(str(tmp_path / f"{number}{suffix}"), frame[..., ::-1] if colour else frame)
    assert np.array_equal(read_stills(tmp_path)[0], frames)


def page_by_page(path):
    for page in DEEP:
        tifffile.imwrite(path, page, append=True)


STACKS = {
    "plain": lambda path: tifffile.imwrite(path, DEEP),
    "bare": lambda path: tifffile.imwrite(path, DEEP, metadata=None),
    "lzw": lambda path: tifffile.imwrite(path, DEEP, compression="lzw"),
    "big": lambda path: tifffile.imwrite(path, DEEP, bigtiff=True, byteorder=">"),
    "imagej": lambda path: tifffile.imwrite(path, DEEP, imagej=True),
    "large imagej": lambda path: tifffile.imwrite(path, DEEP, imagej=True, truncate=True),
    "ome": lambda path: tifffile.imwrite(path, DEEP, ome=True, metadata={"axes": "TYX"}),
    "whole floats": lambda path: tifffile.imwrite(path, DEEP.astype(np.float32)),
    "signed": lambda path: tifffile.imwrite(path, DEEP.astype(np.int16)),
    "page by page": page_by_page,
}


@pytest.mark.parametrize("write", STACKS.values(), ids=STACKS)
def test_a_stack_keeps_its_values_and_is_stretched_only_for_display(tmp_path, write):
    write(tmp_path / "stack.tif")
    pictures, notes = read_stills(tmp_path / "stack.tif")
    assert np.array_equal(pictures, DEEP)
    assert notes == []
    with open_source(tmp_path / "stack.tif") as source:
        shown = source.frame_at(0).picture.to_display()
    assert (shown.min(), shown.max()) == (0, 255)


def test_channels_are_colours_and_not_frames(tmp_path):
    hyperstack = np.stack([np.stack([DEEP, DEEP + 100], axis=1)] * 2, axis=1)
    tifffile.imwrite(tmp_path / "h.tif", hyperstack, imagej=True, metadata={"axes": "TZCYX"})
    pictures, notes = read_stills(tmp_path / "h.tif")
    assert np.array_equal(pictures, np.stack([DEEP, DEEP + 100, 0 * DEEP], axis=-1))
    assert "first slice" in notes[0]


def test_fractions_are_scaled_alike_in_every_frame_and_the_scale_is_told(tmp_path):
    values = DEEP / np.float32(1000) - 0.5
    tifffile.imwrite(tmp_path / "float.tif", values)
    pictures, notes = read_stills(tmp_path / "float.tif")
    gain, offset = map(float, notes[0].removesuffix(".").split()[-2:])
    assert np.allclose((pictures - offset) / gain, values, atol=1e-5)


@pytest.mark.parametrize("write", ["plain", "imagej", "page by page"])
def test_a_stack_that_ends_early_is_used_as_far_as_it_goes(tmp_path, write):
    path = tmp_path / "cut.tif"
    STACKS[write](path)
    data = path.read_bytes()
    path.write_bytes(data[: data.index(struct.pack("<4H", *DEEP[4, 0, :4])) + 10])
    pictures, notes = read_stills(path)
    assert np.array_equal(pictures, DEEP[:4])
    assert notes[0].startswith("cut.tif is incomplete")


@pytest.mark.parametrize("layout", ["yuv420", "rgb"])
def test_a_supplied_picture_covers_the_frame_undistorted(tmp_path, layout):
    wide = np.zeros((40, 160, 3), np.uint8)
    wide[:, 55:105] = 200, 40, 40
    Image.fromarray(wide).save(tmp_path / "wide.png")
    picture = read_picture(tmp_path / "wide.png", PictureFormat(21, 21, layout))
    assert picture.to_array().shape == (21, 21, 3)
    assert np.allclose(picture.to_array(), (200, 40, 40), atol=2)
