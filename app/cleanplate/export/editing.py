"""The forms for editors, which keep the source's depth and colour. Each takes any pictures."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

import cv2

from cleanplate.core.layers import Layers
from cleanplate.core.picture import Picture, editing_format, fit, halved
from cleanplate.core.threads import in_background_unless_huge
from cleanplate.export.clip import Clip, Draw, Planes, Take
from cleanplate.export.compositing import still
from cleanplate.media.encode import images
from cleanplate.media.encode.video import VideoWriter, prores

_ENCODERS = {"png": images.as_png, "tif": images.as_tiff, "exr": images.as_exr}
_MOST_THREADS = 8


@contextmanager
def prores_video(
    path: Path, clip: Clip, *, pictures: Callable[[Clip], Draw], alpha: bool
) -> Iterator[Take]:
    format, draw = editing_format(clip.source.format), pictures(clip)
    converted = lru_cache(1)(partial(fit, like=format))  # frames may share one picture
    black = still("black", format).planes

    def planes(layers: Layers) -> Planes:
        whole = converted(draw(layers)).planes
        if not alpha:
            return whole
        near = images.near_foreground(layers.matte)
        chroma_near = halved(near) if format.layout == "yuv420" else near
        parts = zip(whole, (near, chroma_near, chroma_near), black, strict=True)
        return [*(cv2.copyTo(p, where, rest.copy()) for p, where, rest in parts), layers.matte]

    encoding = prores(format, clip.cores, alpha=alpha)
    with VideoWriter(path, format, clip.times, encoding, clip.source) as video:
        yield lambda layers: video.write(planes(layers))


@contextmanager
def sequence(
    folder: Path, clip: Clip, *, pictures: Callable[[Clip], Draw], alpha: bool, suffix: str
) -> Iterator[Take]:
    folder.mkdir()
    draw, encode, recording = pictures(clip), _ENCODERS[suffix], clip.source.recording
    numbers = clip.source.numbers(clip.times)
    digits = max(len(str(numbers[-1])), 6)

    @lru_cache(1)
    def opaque(picture: Picture) -> bytes:
        return encode(picture, None, recording)

    def save(layers: Layers) -> None:
        data = encode(draw(layers), layers.matte, recording) if alpha else opaque(draw(layers))
        (folder / f"frame_{numbers[layers.index]:0{digits}}.{suffix}").write_bytes(data)

    threads = min(clip.cores, _MOST_THREADS)
    with in_background_unless_huge(save, clip.source.format.pixels, threads) as take:
        yield take
