"""Layers to images that are ready to paint. Runs in threads, and at no more than screen size."""

from cleanplate.gui import engine  # isort: split

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPainter

from cleanplate.core.layers import Layers
from cleanplate.core.picture import Picture, PictureFormat
from cleanplate.core.settings import Settings
from cleanplate.gui.state.view import Behind, Mode, ViewOptions
from cleanplate.gui.viewer.viewport import Rendering

_TINT = (255, 40, 140)
_TINT_STRENGTH = 0.55


def preview(picture: Picture, options: ViewOptions) -> Rendering:
    size = _size(picture)
    return Rendering(
        Mode.SIDE_BY_SIDE, (_image(_pixels(picture, _on_screen(size, options))),), size
    )


def render(layers: Layers, index: int, settings: Settings, options: ViewOptions) -> Rendering:
    full_size = _size(layers.frame_picture)
    size = _on_screen(full_size, options)
    if options.mode is Mode.SIDE_BY_SIDE:
        panes = [
            _pixels(layers.background_picture, size),
            _foreground(layers, settings, options, size),
        ]
    elif options.mode is Mode.WIPE:
        panes = [_pixels(layers.frame_picture, size), _pixels(layers.background_picture, size)]
    elif options.mode is Mode.OVERLAY:
        panes = [_tinted(_pixels(layers.frame_picture, size), _shrunk(layers.matte, size))]
    else:
        panes = [_pixels(layers.frame_picture, size)]
    return Rendering(options.mode, tuple(map(_image, panes)), full_size, index)


def full_size_image(picture: Picture) -> QImage:
    return _image(picture.to_display())


def still(layers: Layers, settings: Settings, options: ViewOptions, wipe: float) -> QImage:
    """The view as one full-size image. The checkerboard becomes real transparency."""
    first, *rest = render(layers, layers.index, settings, replace(options, scale=1)).images
    if not rest:
        return first
    width, height = first.width(), first.height()
    wiping = options.mode is Mode.WIPE
    image = QImage(
        width if wiping else 2 * width, height, QImage.Format.Format_ARGB32_Premultiplied
    )
    see_through = options.behind is Behind.CHECKERBOARD
    image.fill(Qt.GlobalColor.transparent if see_through else Qt.GlobalColor.black)
    cut = round(wipe * width) if wiping else 0
    with QPainter(image) as painter:
        painter.drawImage(0, 0, first)
        painter.drawImage(cut if wiping else width, 0, rest[0], cut, 0)
    return image


def solver_tiles(frame: np.ndarray, low_rank: np.ndarray, sparse: np.ndarray) -> list[QImage]:
    """The frame and its low-rank part on one scale, and the sparse part's size, doubled."""
    frame, low_rank, sparse = map(np.nan_to_num, (frame, low_rank, sparse))
    black, span = low_rank.min(), np.ptp(low_rank) or 1
    tiles = (frame - black) / span, (low_rank - black) / span, 2 * np.abs(sparse) / span
    return [_image(cv2.merge([(255 * tile.clip(0, 1)).astype(np.uint8)] * 3)) for tile in tiles]


def _foreground(
    layers: Layers, settings: Settings, options: ViewOptions, size: QSize
) -> np.ndarray:
    if options.behind is Behind.BACKDROP:
        return _pixels(_compositor(settings.backdrop, layers.frame_picture.format)(layers), size)
    pixels = cv2.cvtColor(_pixels(layers.subject_picture, size), cv2.COLOR_RGB2RGBA)
    pixels[..., 3] = _shrunk(layers.matte, size)
    return pixels


@lru_cache(maxsize=1)
def _compositor(backdrop: str, format: PictureFormat) -> engine.Compositor:
    return engine.Compositor(backdrop, format)


def _tinted(pixels: np.ndarray, matte: np.ndarray) -> np.ndarray:
    towards_tint = np.column_stack(
        [np.eye(3) * (1 - _TINT_STRENGTH), np.multiply(_TINT, _TINT_STRENGTH)]
    )
    weight = matte.astype(np.float32) / 255
    return cv2.blendLinear(cv2.transform(pixels, towards_tint), pixels, weight, 1 - weight)


def _pixels(picture: Picture, size: QSize) -> np.ndarray:
    """Planes are shrunk before they are turned into RGB, which is the costly step."""
    if size == _size(picture):
        return picture.to_display()
    format = replace(picture.format, width=size.width(), height=size.height())
    sizes = (QSize(columns, rows) for rows, columns in format.plane_shapes)
    return Picture(tuple(map(_shrunk, picture.planes, sizes, strict=True)), format).to_display()


def _shrunk(plane: np.ndarray, size: QSize) -> np.ndarray:
    """Halving, then one bilinear step, is as smooth as one area step and several times faster."""
    while plane.shape[1] >= 2 * size.width() and plane.shape[0] >= 2 * size.height():
        plane = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(plane, (size.width(), size.height()))


def _size(picture: Picture) -> QSize:
    return QSize(picture.format.width, picture.format.height)


def _on_screen(size: QSize, options: ViewOptions) -> QSize:
    return (size * min(options.scale, 1)).expandedTo(QSize(1, 1))


def _image(pixels: np.ndarray) -> QImage:
    """A copy in the format that Qt paints fastest."""
    height, width, channels = pixels.shape
    formats = QImage.Format
    given = formats.Format_RGB888 if channels == 3 else formats.Format_RGBA8888
    wanted = formats.Format_RGB32 if channels == 3 else formats.Format_ARGB32_Premultiplied
    return QImage(pixels.data, width, height, pixels.strides[0], given).convertToFormat(wanted)
