"""The settings that the window, the command and Python share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Region:
    """A rectangle of the upright picture, as shares (0 to 1) of its width and height."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a clip is separated and exported. Times are seconds from the first frame."""

    # These shape the matte, and need no new solve.
    sensitivity: float = 50  # 0 to 100
    smallest_object: float = 0  # pixels across; 0 drops only noise
    edge_softness: float = 1  # pixels, 0 (hard) to 20
    keep_shadows: bool = False
    ignored_regions: tuple[Region, ...] = ()

    # These shape the model of the background.
    steadying: bool = True
    start: float | None = None
    end: float | None = None
    background_image: Path | None = None
    background_stretch: tuple[float, float] | None = None
    rank: int | None = None
    solver_size: int = 64

    # These shape the exported files.
    quality: Literal["draft", "standard", "best"] = "standard"
    backdrop: str = "blur"  # "blur", a colour, or the path of an image
