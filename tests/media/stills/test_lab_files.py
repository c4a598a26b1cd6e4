"""What microscopes and ImageJ write."""

import sys
from fractions import Fraction
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import pytest
import tifffile

from cleanplate.core.errors import CleanplateError
from cleanplate.media import open_source
from media_files import read_stills

DEEP = np.random.default_rng(0).integers(477, 577, (6, 20, 30), np.uint16)
TWO_CHANNELS = np.stack([DEEP, DEEP + 100, 0 * DEEP], axis=-1)
FIRE = np.uint16([np.arange(256), np.arange(256) // 2, 255 - np.arange(256)]) * 256


def stack(path, values, **options):
    tifffile.imwrite(path, values, **{"photometric": "minisblack"} | options)


@pytest.mark.parametrize(
    "table", [{"photometric": "miniswhite"}, {"photometric": "palette", "colormap": FIRE}]
)
def test_a_display_table_changes_only_what_is_not_imagejs(tmp_path, table):
    values = (DEEP - 477).astype(np.uint8)
    description = tifffile.imagej_description(values.shape, axes="TYX")
    stack(tmp_path / "imagej.tif", values, description=description, metadata=None, **table)
    assert np.array_equal(read_stills(tmp_path / "imagej.tif")[0], values)
    stack(tmp_path / "plain.tif", values, **table)
    shown = ~values if "colormap" not in table else (FIRE.T // 256)[values]
    assert np.array_equal(read_stills(tmp_path / "plain.tif")[0], shown)


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ({"imagej": True, "resolution": (4, 2)}, {"finterval": 0.3, "unit": "µm"}),
        ({"imagej": True, "resolution": (4, 2)}, {"finterval": 300, "tunit": "ms", "unit": "µm"}),
        ({"ome": True}, {"TimeIncrement": 0.3, "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}),
    ],
)
def test_a_stacks_interval_is_its_time_unless_a_rate_is_given(tmp_path, options, facts):
    stack(tmp_path / "a.tif", DEEP, metadata={"axes": "TYX"} | facts, **options)
    with open_source(tmp_path / "a.tif") as source:
        assert [frame.time for frame in source.frames(0.6, 1.2)] == [
            Fraction(3, 5),
            Fraction(9, 10),
        ]
        assert (source.recording.resolution, source.recording.unit) == ((4, 2), "µm")
    with open_source(tmp_path / "a.tif", frame_rate=23.976) as source:
        assert source.frame_at(0.05).time == Fraction(1001, 24000)


def test_a_recording_split_over_stacks_is_one_clip(tmp_path):
    for name, part in zip(("rec", "rec_2", "rec_10"), np.split(DEEP, [3, 5]), strict=True):
        stack(tmp_path / f"{name}.tif", part)
    pictures, notes = read_stills(tmp_path)
    assert np.array_equal(pictures, DEEP)
    assert "joined" in notes[0]


def test_ome_files_that_name_each_other_give_each_frame_once(tmp_path):
    names = {f"urn:uuid:{uuid4()}": f"rec_{part}.ome.tif" for part in range(2)}
    places = "".join(
        f'<TiffData FirstT="{3 * part}" IFD="0" PlaneCount="6">'
        f'<UUID FileName="{name}">{uuid}</UUID></TiffData>'
        for part, (uuid, name) in enumerate(names.items())
    )
    sizes = 'SizeX="30" SizeY="20" SizeZ="1" SizeC="2" SizeT="6"'
    pixels = f'<Pixels DimensionOrder="XYCZT" Type="uint16" {sizes}>{places}</Pixels>'
    planes = np.split(np.moveaxis(TWO_CHANNELS[..., :2], -1, 1).reshape(-1, 20, 30), 2)
    for (uuid, name), part in zip(names.items(), planes, strict=True):
        xml = f'<?xml version="1.0"?><OME UUID="{uuid}"><Image>{pixels}</Image></OME>'
        stack(tmp_path / name, part, description=xml, metadata=None, ome=False)
    assert np.array_equal(read_stills(tmp_path)[0], TWO_CHANNELS)


@pytest.mark.parametrize(
    ("pattern", "channels"),
    [
        ("T_Cycle00001_Ch{c}_{t:06}.ome.tif", "12"),
        ("series_t{t:02}_ch0{c}.tif", "01"),
        ("scan_t{t}c{c}.tif", "12"),
        ("Chan{c}_001_{t:03}.tif", "AB"),
        ("well_{c}_t{t}.TIF", ("w1DAPI", "w2Texas")),
        ("img_{t:09}_{c}_000.tif", ("DAPI", "GFP")),
    ],
)
def test_channels_in_separate_files_are_colours(tmp_path, pattern, channels):
    for time, frame in enumerate(TWO_CHANNELS):
        for plane, channel in enumerate(channels):
            stack(tmp_path / pattern.format(t=time, c=channel), frame[..., plane])
    assert np.array_equal(read_stills(tmp_path)[0], TWO_CHANNELS)

    (tmp_path / pattern.format(t=2, c=channels[0])).unlink()
    pictures, notes = read_stills(tmp_path)
    assert np.array_equal(pictures, np.delete(TWO_CHANNELS, 2, axis=0))
    assert pattern.format(t=2, c=channels[1]) in notes[0]


def test_channels_in_separate_stacks_are_colours(tmp_path):
    for channel in range(2):
        stack(tmp_path / f"C{channel + 1}-cells.tif", TWO_CHANNELS[..., channel])
    assert np.array_equal(read_stills(tmp_path)[0], TWO_CHANNELS)
    stack(tmp_path / "C1-cells.tif", DEEP[:5])
    assert read_stills(tmp_path)[1][-1].endswith("C2-cells.tif.")


@pytest.mark.parametrize("pattern", ["C{:04}.tif", "ch1_{}.tif", "cell_z{:02}.tif"])
def test_names_that_only_look_like_channels_or_slices_are_frames(tmp_path, pattern):
    for time, frame in enumerate(DEEP):
        stack(tmp_path / pattern.format(time), frame)
    assert np.array_equal(read_stills(tmp_path)[0], DEEP)


def test_of_slices_in_separate_files_the_first_is_used(tmp_path):
    for time, frame in enumerate(DEEP):
        for depth in range(2):
            stack(tmp_path / f"cell_t{time}_z{depth}.tif", frame + depth)
    pictures, notes = read_stills(tmp_path)
    assert np.array_equal(pictures, DEEP)
    assert "slices" in notes[0]


class Nd2File:
    """Stands in for the library's, since nothing but Nikon's program writes the format."""

    sizes = (("T", 6), ("Z", 2), ("C", 2), ("Y", 20), ("X", 30))
    is_legacy = False
    open = close = __exit__ = __init__ = lambda *_: None

    def __enter__(self):
        return self

    def voxel_size(self):
        return 0.5, 0.5, 1

    def read_frame(self, index):
        return np.moveaxis(TWO_CHANNELS[index // 2, ..., :2], -1, 0) + index % 2

    def frame_metadata(self, index):
        time = SimpleNamespace(relativeTimeMs=70 + 1000 * index)
        return SimpleNamespace(channels=[SimpleNamespace(time=time)])


def test_nd2_gives_its_first_slice_at_its_times_or_names_the_extra(tmp_path, monkeypatch):
    (path := tmp_path / "cells.nd2").write_bytes(b"\xda\xce\xbe\x0a")
    monkeypatch.setitem(sys.modules, "nd2", SimpleNamespace(ND2File=Nd2File))
    assert np.array_equal(read_stills(path)[0], TWO_CHANNELS)
    with open_source(path) as source:
        assert source.recording.interval == 2
    monkeypatch.setitem(sys.modules, "nd2", None)
    with pytest.raises(CleanplateError, match=r"cleanplate\[formats\]"):
        open_source(path)
