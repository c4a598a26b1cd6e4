"""Telling a file that was cut short from one whose pictures merely end before its sound."""

from contextlib import suppress
from pathlib import Path
from uuid import UUID

import av
from av.container import InputContainer

from cleanplate.core.errors import CleanplateError
from cleanplate.media.decode.containers import open_container
from cleanplate.media.decode.stream import StreamReader

_ASF_FILE_PROPERTIES = UUID("8CABDCA1-A947-11CF-8EE4-00C00C205365").bytes_le


def ends_early(track: StreamReader) -> bool:
    """Whether a track that has been read to its end is shorter than its file's header says."""
    with suppress(CleanplateError), open_container(track.path) as container:
        stream = container.streams[track.number]
        if _is_short_of_bytes(container, stream, track.path):
            return True
        claimed = (container.duration or 0) / av.time_base
        if container.format.name == "avi":  # FFmpeg scales its duration to the bytes that are left
            claimed = float(stream.frames * track.tick)
        elif container.duration_estimation_method != "stream":
            return False
        enough = claimed - max(float(3 * track.step * track.tick), min(claimed / 20, 1))
        last = track.last_stamp or 0
        return last * track.tick < enough and _end_of_any_track(container, stream, last) < enough
    return False


def _is_short_of_bytes(container: InputContainer, video: av.stream.Stream, path: Path) -> bool:
    size = container.size or 0
    if container.format.name == "mpegts":  # it has no header, only cells of one of these lengths
        return all(size % cell for cell in (188, 192, 204))
    if container.format.name == "asf":  # FFmpeg drops the header's duration if the size is wrong
        with path.open("rb") as file:
            properties = file.read(1 << 16).partition(_ASF_FILE_PROPERTIES)[2]
        return int.from_bytes(properties[24:32], "little") > size
    table = video.index_entries
    return len(table) > 0 and table[-1].pos + table[-1].size > size


def _end_of_any_track(container: InputContainer, video: av.stream.Stream, stamp: int) -> float:
    end = 0.0
    with suppress(av.FFmpegError):
        container.seek(stamp, stream=video)
    with suppress(av.FFmpegError):
        for packet in container.demux():
            if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float(packet.time_base * (start + (packet.duration or 0))))
    return end
