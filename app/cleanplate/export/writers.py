"""How each kind of export turns layers into a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from cleanplate.core.layers import Layers
from cleanplate.core.picture import (
    Picture,
    PictureFormat,
    editing_format,
    evened,
    fit,
    for_video,
    halved,
    video_format,
)
from cleanplate.core.settings import Settings
from cleanplate.core.threads import in_background
from cleanplate.export.compositing import Compositor, still
from cleanplate.export.event_table import EventTable
from cleanplate.media import Source
from cleanplate.media.encode.images import stack_writer, write_still
from cleanplate.media.encode.still_video import StillVideoWriter, still_h264
from cleanplate.media.encode.video import Encoding, VideoWriter, h264, prores

_COLOUR_MARGIN = np.ones((9, 9), np.uint8)


@dataclass(frozen=True)
class Clip:
    """What there is to export. Each part is worked out only if a kind needs it."""

    source: Source
    times: Sequence[Fraction]
    settings: Settings
    plate: Callable[[], Picture]
    panorama: Callable[[], np.ndarray]
    backgrounds: Callable[[], Iterator[Layers]]  # as if nothing had passed
    layers: Callable[[], Iterator[Layers]]
    cores: int = 1  # for each writer


# A writer takes each frame's layers in turn, and finishes its file on leaving the context.
Take = Callable[[Layers], None]
Writer = Callable[[Path, Clip], AbstractContextManager[Take]]
Planes = Sequence[np.ndarray]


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
    with writer(path, format, clip.times, chosen, clip.source if sound else None) as video:
        yield lambda layers: video.write(draw(layers))


def background(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    return _video(path, clip, _backgrounds(), still_h264, sound=False, writer=StillVideoWriter)


@contextmanager
def _still(path: Path, draw: Callable[[], np.ndarray]) -> Iterator[Take]:
    def save(to: Path) -> None:
        write_still(to, draw(), ".png")

    with in_background(save) as write:
        write(path)
        yield lambda layers: None


def plate(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    return _still(path, lambda: clip.plate().to_array())


def panorama(path: Path, clip: Clip) -> AbstractContextManager[Take]:
    return _still(path, clip.panorama)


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
def cutout(path: Path, clip: Clip) -> Iterator[Take]:
    format = editing_format(clip.source.format)
    black = still("black", format).planes

    def draw(layers: Layers) -> Planes:
        near = _near_foreground(layers)
        chroma_near = near if format.layout != "yuv420" else halved(near)
        planes = fit(layers.frame_picture, format).planes
        parts = zip(planes, (near, chroma_near, chroma_near), black, strict=True)
        return [*(cv2.copyTo(p, where, rest.copy()) for p, where, rest in parts), layers.matte]

    encoding = prores(format, clip.cores, alpha=True)
    with VideoWriter(path, format, clip.times, encoding, clip.source) as video:
        yield lambda layers: video.write(draw(layers))


@contextmanager
def cutout_pictures(folder: Path, clip: Clip) -> Iterator[Take]:
    folder.mkdir()
    digits = max(len(str(len(clip.times))), 6)

    def save(layers: Layers) -> None:
        frame = layers.frame
        colour = cv2.copyTo(frame, _near_foreground(layers))
        pixels = cv2.cvtColor(
            colour, cv2.COLOR_GRAY2RGBA if frame.ndim == 2 else cv2.COLOR_RGB2RGBA
        )
        pixels[..., 3] = layers.matte if frame.dtype == np.uint8 else layers.matte * np.uint16(257)
        write_still(folder / f"frame_{layers.index:0{digits}}.png", pixels, ".png")

    with in_background(save, threads=min(clip.cores, 8)) as take:
        yield take


@contextmanager
def difference(path: Path, clip: Clip) -> Iterator[Take]:
    format = clip.source.format
    # Signed and wide enough to be exact, in types that image-analysis programs read.
    dtype = np.dtype(np.int16 if format.bits == 8 else np.float32)
    values = format.pixels * len(format.plane_shapes)
    with stack_writer(path, len(clip.times) * values * dtype.itemsize) as append:
        yield lambda layers: append(np.subtract(layers.frame, layers.background, dtype=dtype))


@contextmanager
def events(path: Path, clip: Clip) -> Iterator[Take]:
    table = EventTable()
    yield table.add
    table.save(path, clip.times)


def _backgrounds() -> Callable[[Layers], Planes]:
    converted = lru_cache(1)(for_video)  # frames in the same light share one picture
    return lambda layers: converted(layers.background_picture).planes


def _over(backdrop: str, format: PictureFormat) -> Callable[[Layers], Planes]:
    compositor = Compositor(backdrop, format)
    return lambda layers: compositor(layers).planes


def _near_foreground(layers: Layers) -> np.ndarray:
    """Where a cut-out keeps its colour.

    Blanking the rest makes files small and quick to write. The margin keeps dark fringes out when
    an editor scales the picture.
    """
    return cv2.dilate(cv2.threshold(layers.matte, 0, 255, cv2.THRESH_BINARY)[1], _COLOUR_MARGIN)
