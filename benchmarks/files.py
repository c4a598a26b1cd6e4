"""Time reading each kind of input and writing each kind of export, beside the codecs alone.

    python benchmarks/files.py [HEIGHT...]

Figures are milliseconds of processor time a frame, over all threads. No separation is run: the
layers are made up, so that only the reading and the writing are measured.
"""

import sys
import tempfile
import time
from collections import deque
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from cleanplate import export
from cleanplate.core.layers import Layers
from cleanplate.core.picture import Picture, for_video
from cleanplate.core.settings import Settings
from cleanplate.media import open_source

FRAMES = 30
HLG = {"pix_fmt": "yuv420p10le", "colorspace": 9, "color_primaries": 9, "color_trc": 18}
INPUTS = {
    "H.264": {},
    "full range, turned": {"color_range": 2, "turn": 90},
    "interlaced": {"flags": "+ildct"},
    "10-bit 4:2:2": {"pix_fmt": "yuv422p10le"},
    "HDR": HLG,
}


def make_scene(height):
    """A textured scene, and frames and mattes of a disc that crosses it."""
    random = np.random.default_rng(0)
    size = height * 16 // 9 // 2 * 2, height
    scene = cv2.resize(random.integers(40, 220, (90, 160, 3), np.uint8), size)
    frames, mattes = [], []
    for index in range(FRAMES):
        centre = size[0] * (index + 10) // (FRAMES + 20), height // 2
        matte = cv2.circle(np.zeros(scene.shape[:2], np.uint8), centre, height // 5, 255, -1)
        grainy = scene + random.integers(0, 5, scene.shape, np.uint8)
        frames.append(cv2.copyTo(np.roll(grainy[::-1], centre[0], 1), matte, grainy))
        mattes.append(cv2.blur(matte, (3, 3)))
    return scene, frames, mattes


def make_video(path, frames, *, turn=0, flags="", pix_fmt="yuv420p", **tags):
    with av.open(path, "w") as container:
        options = {"preset": "superfast", "crf": "20"} | ({"flags": flags} if flags else {})
        stream = container.add_stream("libx264", 25, options)
        codec = stream.codec_context
        codec.height, codec.width, codec.pix_fmt = *frames[0].shape[:2], pix_fmt
        for name, value in tags.items():
            setattr(codec, name, value)
        stream.set_display_rotation(turn)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels).reformat(format=pix_fmt)
            frame.pts, frame.time_base = index, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def cost(work, *arguments, **options):
    began = time.process_time()
    work(*arguments, **options)
    return (time.process_time() - began) * 1000 / FRAMES


def decode(path):
    if path.is_dir():
        deque((cv2.imread(str(file)) for file in path.iterdir()), 0)
        return
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        deque(container.decode(video=0), 0)


def measure(height, folder):
    scene, frames, mattes = make_scene(height)
    paths = {
        name: make_video(folder / f"{name[:2]}.mp4", frames, **INPUTS[name]) for name in INPUTS
    }
    paths["JPEG photos"] = folder / "photos"
    paths["JPEG photos"].mkdir()
    for index, frame in enumerate(frames):
        cv2.imwrite(str(folder / "photos" / f"{index}.jpg"), frame)

    row = {}
    for name, path in paths.items():
        with open_source(path) as source:
            source.frame_at(0)  # set-up that is paid once
            ours = cost(deque, source.frames(), 0)
        row[f"Read {name} (decoder alone)"] = f"{ours:.1f} ({cost(decode, path):.1f})"

    with open_source(paths["H.264"]) as source:
        plate = for_video(Picture.from_array(scene))
        plate = Picture(plate.planes, source.format)
        read = list(source.frames())
        layers = [Layers(i, frame, mattes[i], lambda: plate) for i, frame in enumerate(read)]

        def write(kind, count=FRAMES):
            outputs = export.output_paths("clip", folder, kind)
            times = [frame.time for frame in read[:count]]
            stream = layers[:count].__iter__
            clip = export.Clip(
                source, times, Settings(), lambda: plate, plate.to_array, stream, stream
            )
            export.write(clip, outputs, overwrite=True)

        write("all", 2)  # loads the kernels
        for kind in (kind for kind in export.KINDS if kind not in ("plate", "panorama")):
            row[f"Write `{kind}`"] = f"{cost(write, kind):.1f}"
        shown = (frame.picture.to_display() for frame in read)
        row["Convert for the screen"] = f"{cost(deque, shown, 0):.1f}"
    return row


def main():
    heights = [int(height) for height in sys.argv[1:]] or [240, 1080, 2160]
    columns = []
    for height in heights:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(height, Path(folder)))
    print("| ms a frame |", " | ".join(f"{height}p" for height in heights), "|")
    print("|---" * (len(heights) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")


if __name__ == "__main__":
    main()
