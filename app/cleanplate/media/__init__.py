"""Files to upright, timestamped frames and back: the only place that touches codecs."""

from cleanplate.media.opening import Footage, check_still, open_source, read_picture
from cleanplate.media.source import Source

__all__ = ["Footage", "Source", "check_still", "open_source", "read_picture"]
