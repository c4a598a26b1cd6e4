"""How the user has chosen to look at a clip. None of this changes what is exported."""

from dataclasses import dataclass
from enum import Enum


class Mode(Enum):
    SIDE_BY_SIDE = "Side by side"
    ORIGINAL = "Original"
    OVERLAY = "Mask"
    WIPE = "Wipe"


class Behind(Enum):
    """What the foreground sits on. `BACKDROP` is whatever `Settings.backdrop` names."""

    BLACK = "black"
    CHECKERBOARD = "checkerboard"
    BACKDROP = "backdrop"


@dataclass(frozen=True)
class ViewOptions:
    mode: Mode = Mode.SIDE_BY_SIDE
    behind: Behind = Behind.BLACK
    scale: float = 1  # screen pixels to one of the clip's
