"""Opening a local file with FFmpeg, and choosing its picture track."""

import codecs
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from cleanplate.core.errors import CleanplateError
from cleanplate.media.source import MAX_PIXELS, single_frame_error, unread_format_error

_STILL = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
# FFmpeg draws text files as if they were films of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
_PLAYLIST_MARKS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"v=0", b"<MPD")
_MATROSKA_MARK = b"\x1a\x45\xdf\xa3"
_MP4_FIRST_BOXES = {b"ftyp", b"mdat", b"wide", b"free"}


def open_container(path: Path) -> InputContainer:
    """Open this one file. Playlists and the like, which name other files or addresses, fail."""
    head = _head(path)
    if head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(_PLAYLIST_MARKS):
        raise CleanplateError(f"{path.name} is a playlist, not a video: open the video itself.")
    try:
        container = av.open(
            f"file:{path.absolute()}",
            # For the kinds of playlist that we do not recognise.
            container_options={"protocol_whitelist": "file"},
            options={"max_pixels": str(MAX_PIXELS)},
        )
    except av.FFmpegError as error:
        raise _unreadable_error(path, head) from error
    name = container.format.name
    if name in _TEXT_FORMATS or name == "image2":  # which would take "%d" for a series of files
        container.close()
        raise single_frame_error(path) if name == "image2" else _unreadable_error(path, head)
    return container


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(64)
    except OSError as error:
        raise CleanplateError(f"{path.name} cannot be read: {error.strerror}.") from error


def _unreadable_error(path: Path, head: bytes) -> CleanplateError:
    if head[4:8] in _MP4_FIRST_BOXES:
        return CleanplateError(
            f"{path.name} has no readable index, as happens when a recording or a copy is cut "
            "short."
        )
    if head.startswith(_MATROSKA_MARK) or head[8:12] == b"AVI ":
        return CleanplateError(f"{path.name} is too damaged to read.")
    return unread_format_error(path, "a video")


def moving_picture_tracks(container: InputContainer) -> list[av.VideoStream]:
    """The video tracks, those that look like cover pictures last."""
    tracks = [track for track in container.streams.video if not track.disposition & _STILL]
    return sorted(tracks, key=lambda track: track.frames == 1)


def read_only(container: InputContainer, wanted: Stream) -> None:
    """Let the demuxer pass over the other tracks' data."""
    for track in container.streams:
        if track.index != wanted.index:
            track.discard = Discard.all
