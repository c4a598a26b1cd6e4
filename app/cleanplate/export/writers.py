"""How each kind of export turns layers into a file."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from cleanplate.core.layers import Layers
from cleanplate.core.picture import (
    Frame,
    Picture,
    PictureFormat,
    evened,
    for_video,
    video_format,
)
from cleanplate.core.threads import in_background_unless_huge
from cleanplate.export.clip import Clip, Draw, Planes, Take
from cleanplate.export.compositing import Compositor
from cleanplate.export.event_table import EventTable
from cleanplate.media.encode.images import write_still
from cleanplate.media.encode.still_video import StillVideoWriter, still_h264
from cleanplate.media.encode.video import Encoding, VideoWriter, h264
lazy from cleanplate.media.encode.stack import stack_writer


@contextmanager
def _video(
    path: Path,
    clip: Clip,
    draw: Callable[[Layers], Planes],
    encoding: Callable[[str, int], Encoding] = h264,
    *,
    sound: bool = True,
    panes: int = 1,
    writer: type[VideoWriter] = VideoWriter,
) -> Iterator[Take]:
    format = video_format(clip.source.format)
    if panes > 1:
        format = replace(format, width=panes * (format.width + format.width % 2))
    chosen = encoding(clip.settings.quality, clip.cores)
    with writer(path, format, clip.times, chosen, clip.source, sound=sound) as video:
        yield lambda layers: video.write(draw(layers))


def background(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    return _video(path, clip, _backgrounds(), still_h264, sound=False, writer=StillVideoWriter)


@contextmanager
def _still(path: Path, clip: Clip, draw: Callable[[], np.ndarray]) -> Iterator[Take]:
    def save(to: Path) -> None:
        write_still(to, draw(), ".png")

    with in_background_unless_huge(save, clip.source.format.pixels) as write:
        write(path)
        yield lambda layers: None


def plate(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    return _still(path, clip, lambda: clip.plate().to_array())


def panorama(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    return _still(path, clip, clip.panorama)


def foreground(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    return _video(path, clip, _over("black", clip.source.format))


def over_backdrop(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    return _video(path, clip, _over(clip.settings.backdrop, clip.source.format))


def side_by_side(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    draw_left, draw_right = _backgrounds(), _over("black", clip.source.format)

    def draw(layers: Layers) -> Planes:
        panes = draw_left(layers), draw_right(layers)
        # The right pane must start on a whole chroma sample.
        left, right = ([evened(luma), *chroma] for luma, *chroma in panes)
        return [np.hstack(pair) for pair in zip(left, right, strict=True)]

    return _video(path, clip, draw, panes=2)


def mask(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    def draw(layers: Layers) -> Planes:
        return for_video(Picture.from_array(layers.matte)).planes

    return _video(path, clip, draw, sound=False)


@contextmanager
def difference(path: Path, clip: Clip) -> Iterator[Take]:
    source, format = clip.source, clip.source.format
    # Signed and wide enough to be exact, in types that image-analysis programs read.
    dtype = np.dtype(np.int16 if format.bits == 8 else np.float32)
    shape = len(clip.times), len(format.plane_shapes), format.height, format.width
    ends = np.array(format.levels)
    reach = float(np.ptp(format.coding.decoded(ends) if format.coding else ends)) / 2

    def of(layers: Layers) -> np.ndarray:
        frame = source.values_of(Frame(layers.time, layers.frame_picture))
        background = layers.background_picture.to_values()
        return np.subtract(frame, background, dtype=float if format.coding else dtype)

    with stack_writer(path, shape, dtype, source.recording, reach) as append:
        yield lambda layers: append(of(layers))


@contextmanager
def events(path: Path, clip: Clip) -> Iterator[Take]:
    table = EventTable(clip.times)
    yield table.add
    table.save(path)


def background_pictures(clip: Clip) -> Draw:
    return lambda layers: layers.background_picture


def foreground_pictures(clip: Clip) -> Draw:
    return lambda layers: layers.subject_picture


def _backgrounds() -> Callable[[Layers], Planes]:
    converted = lru_cache(1)(for_video)  # frames in the same light share one picture
    return lambda layers: converted(layers.background_picture).planes


def _over(backdrop: str, format: PictureFormat) -> Callable[[Layers], Planes]:
    compositor = Compositor(backdrop, format)
    return lambda layers: compositor(layers).planes
