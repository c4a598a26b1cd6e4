"""Telling a file that was cut short from one whose pictures merely end before its sound."""

from contextlib import suppress

import av
from av.container import InputContainer

from cleanplate.errors import CleanplateError
from cleanplate.media.containers import open_container
from cleanplate.media.track import Track


def ends_early(track: Track) -> bool:
    """Whether a track that has been read to its end is shorter than its file's header says."""
    with suppress(CleanplateError), open_container(track.path) as container:
        stream = container.streams[track.number]
        table = stream.index_entries
        if len(table) and table[-1].pos + table[-1].size > (container.size or 0):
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


def _end_of_any_track(container: InputContainer, video: av.stream.Stream, stamp: int) -> float:
    end = 0.0
    with suppress(av.FFmpegError):
        container.seek(stamp, stream=video)
    with suppress(av.FFmpegError):
        for packet in container.demux():
            if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float(packet.time_base * (start + (packet.duration or 0))))
    return end
