"""FFmpeg's filters, and its frames as arrays."""

import av
import numpy as np
from av.filter import Graph


def filter_graph(like: av.VideoFrame, *filters: tuple[str, str]) -> Graph:
    """A chain of filters, each a name and its options, for frames like this one."""
    graph = Graph()
    source = graph.add(
        "buffer",
        f"video_size={like.width}x{like.height}:pix_fmt={like.format.name}:time_base=1/1000"
        f":colorspace={like.colorspace}:range={like.color_range}",
    )
    steps = [graph.add(name, options) for name, options in filters]
    graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
    return graph


def filtered(frame: av.VideoFrame, graph: Graph) -> av.VideoFrame:
    graph.vpush(frame)
    return graph.vpull()


def depth_of(frame: av.VideoFrame) -> int:
    """The bits of each value. FFmpeg shares those of a Bayer pixel out among the colours."""
    pixels = frame.format
    return pixels.bits_per_pixel if pixels.is_bayer else pixels.components[0].bits


def plane_views(frame: av.VideoFrame) -> list[np.ndarray]:
    """A planar frame's own memory as arrays, in the order Y U V A or R G B."""
    dtype = np.dtype(np.uint8 if depth_of(frame) <= 8 else np.uint16)
    views = [_view(plane, dtype) for plane in frame.planes]
    return [views[2], *views[:2]] if frame.format.is_rgb and len(views) > 2 else views


def _view(plane: av.video.plane.VideoPlane, dtype: np.dtype) -> np.ndarray:
    # Rows that are stored from the bottom up have a negative step, from the last of the memory.
    start = max(-plane.line_size, 0) * (plane.height - 1)
    steps = plane.line_size, dtype.itemsize
    return np.ndarray((plane.height, plane.width), dtype, memoryview(plane), start, steps)
