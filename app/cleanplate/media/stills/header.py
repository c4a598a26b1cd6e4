"""What an image file tells before it is decoded."""

from typing import NamedTuple

from cleanplate.media.source import Recording


class Header(NamedTuple):
    size: tuple[int, int]  # upright
    has_colour: bool
    recording: Recording = Recording()
    has_pages: bool = False  # more than one, which may be frames
