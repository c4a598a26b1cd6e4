"""Opening a local file with FFmpeg, and choosing its picture track."""

from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from cleanplate.errors import CleanplateError
from cleanplate.media.source import MAX_PIXELS

_STILL = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
# FFmpeg draws text files as if they were films of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
_MP4_FIRST_BOXES = {b"ftyp", b"mdat", b"wide", b"free"}


def open_container(path: Path) -> InputContainer:
    """Open this one file. Playlists and the like, which name other files or addresses, fail."""
    try:
        container = av.open(
            f"file:{path.absolute()}",
            container_options={"protocol_whitelist": "file"},
            options={"max_pixels": str(MAX_PIXELS)},
        )
    except av.FFmpegError as error:
        raise CleanplateError(_why_unreadable(path)) from error
    if container.format.name in _TEXT_FORMATS:
        container.close()
        raise CleanplateError(_why_unreadable(path))
    return container


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(8)
    if head[4:] in _MP4_FIRST_BOXES:
        return (
            f"{path.name} has no readable index, as happens when a recording or a copy is cut "
            "short."
        )
    if head.startswith((b"#EXTM3U", b"ffconcat")):
        return f"{path.name} is a playlist, not a video: open the video itself."
    return f"{path.name} is not a video, or is too damaged to read."


def moving_picture_tracks(container: InputContainer) -> list[av.VideoStream]:
    """The video tracks, those that look like cover pictures last."""
    tracks = [track for track in container.streams.video if not track.disposition & _STILL]
    return sorted(tracks, key=lambda track: track.frames == 1)


def read_only(container: InputContainer, wanted: Stream) -> None:
    """Let the demuxer pass over the other tracks' data."""
    for track in container.streams:
        if track.index != wanted.index:
            track.discard = Discard.all
