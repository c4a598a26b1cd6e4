"""What the speed of a separation is measured against, each job as a process of its own.

python benchmarks/video_peers.py JOB CLIP FOLDER
"""

import sys
import time
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import cv2

lazy import cleanplate


def decoded(clip: Path) -> Iterator[av.VideoFrame]:
    with av.open(clip) as container:
        container.streams.video[0].cctx.thread_type = "AUTO"
        yield from container.decode(video=0)


def encode_pairs(pairs: Iterable[list[av.VideoFrame]], folder: Path) -> None:
    with av.open(folder / "a.mp4", "w") as one, av.open(folder / "b.mp4", "w") as other:
        options = {"preset": "veryfast", "crf": "18"}
        streams = [file.add_stream("libx264", 25, dict(options)) for file in (one, other)]
        for index, pair in enumerate(pairs):
            for stream, frame in zip(streams, pair, strict=True):
                if index == 0:
                    stream.cctx.width, stream.cctx.height = frame.width, frame.height
                    stream.cctx.thread_type = "AUTO"
                frame.pts, frame.time_base, frame.pict_type = index, Fraction(1, 25), 0
                stream.container.mux(stream.encode(frame))
        for stream in streams:
            stream.container.mux(stream.encode())


def mog2_export(clip: Path, folder: Path) -> None:
    """The usual script: MOG2's background picture, and the frame under its mask."""

    def pairs() -> Iterator[list[av.VideoFrame]]:
        model = cv2.createBackgroundSubtractorMOG2()
        for frame in decoded(clip):
            picture = frame.to_ndarray(format="bgr24")
            mask = cv2.compare(model.apply(picture), 255, cv2.CMP_EQ)
            layers = model.getBackgroundImage(), cv2.bitwise_and(picture, picture, mask=mask)
            yield [av.VideoFrame.from_ndarray(layer, "bgr24") for layer in layers]

    encode_pairs(pairs(), folder)


def codecs_alone(clip: Path, folder: Path) -> None:
    """Print the seconds for one decode and two encodes of Cleanplate's finished layers."""
    layers = (decoded(folder / f"{clip.stem}_{kind}.mp4") for kind in ("background", "foreground"))
    ready = list(islice(zip(*layers, strict=True), 200))
    began = time.perf_counter()
    encode_pairs((list(pair) for _, pair in zip(decoded(clip), cycle(ready))), folder)
    print(time.perf_counter() - began)


def mog2_masks(clip: Path, _: Path) -> None:
    model = cv2.createBackgroundSubtractorMOG2()
    for frame in decoded(clip):
        model.apply(frame.to_ndarray(format="bgr24"))


def decode_only(clip: Path, _: Path) -> None:
    sum(1 for _ in decoded(clip))


def cleanplate_masks(clip: Path, _: Path) -> None:
    with cleanplate.separate(clip) as result:
        sum(layers.matte.size for layers in result.frames())


JOBS = mog2_export, codecs_alone, mog2_masks, decode_only, cleanplate_masks

if __name__ == "__main__":
    {job.__name__: job for job in JOBS}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
