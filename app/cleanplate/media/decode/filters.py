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


def plane_views(frame: av.VideoFrame) -> list[np.ndarray]:
    """A planar frame's own memory as arrays, in the order Y U V A or R G B."""
    dtype = np.dtype(np.uint8 if frame.format.components[0].bits <= 8 else np.uint16)
    views = [
        np.ndarray((p.height, p.width), dtype, memoryview(p), 0, (p.line_size, dtype.itemsize))
        for p in frame.planes
    ]
    return [views[2], *views[:2]] if frame.format.is_rgb else views
