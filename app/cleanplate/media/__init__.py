"""Files to upright, timestamped frames and back: the only place that touches codecs."""

from cleanplate.media.opening import check_still, open_source, read_picture
from cleanplate.media.source import Source

__all__ = ["Source", "check_still", "open_source", "read_picture"]
