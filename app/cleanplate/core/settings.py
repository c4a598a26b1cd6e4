"""The settings that the window, the command and Python share."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from cleanplate.core import values
from cleanplate.core.errors import CleanplateError
from cleanplate.core.values import Number, Quality, Region, parse_colour


@dataclass(frozen=True)
class Definition:
    """All that the window, the command and the settings file know about one setting."""

    default: Any
    check: Callable[[Any], object]
    title: str
    description: str
    needs_solve: bool  # it shapes the model of the background, not only the matte or the files

    @property
    def limits(self) -> Number:
        assert isinstance(self.check, Number)
        return self.check


def _setting(
    default: Any,
    check: Callable[[Any], object],
    title: str,
    description: str,
    *,
    needs_solve: bool = False,
) -> Any:
    definition = Definition(default, check, title, description, needs_solve)
    return field(default=default, metadata={"definition": definition})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a clip is separated and exported. Times are seconds from the first frame.

    A wrong value raises `CleanplateError`. Lists are taken for tuples and regions, and text for
    paths and for times such as "1:30".
    """

    sensitivity: float = _setting(
        50,
        Number(0, 100),
        "Sensitivity",
        "Higher finds fainter things; lower lets less noise through.",
    )
    smallest_object: float = _setting(
        0,
        Number(0, 16_384, "px"),
        "Smallest object",
        "Things fewer than this many pixels across are left in the background.",
    )
    edge_softness: float = _setting(
        1, Number(0, 20, "px"), "Edge softness", "How gently edges fade. 0 is a hard edge."
    )
    keep_shadows: bool = _setting(
        False, values.as_switch, "Keep shadows", "Count shadows as foreground."
    )
    ignored_regions: tuple[Region, ...] = _setting(
        (),
        values.as_regions,
        "Ignore a region",
        "Rectangles that are never foreground, such as a clock or a tree.",
    )
    steadying: bool = _setting(
        True,
        values.as_switch,
        "Follow the camera",
        "Allow for a camera that shakes, turns or travels.",
        needs_solve=True,
    )
    start: float | None = _setting(
        None, values.as_time, "Start", "Begin at this time, such as 90 or 1:30."
    )
    end: float | None = _setting(None, values.as_time, "End", "Stop just before this time.")
    frame_rate: float | None = _setting(
        None,
        values.as_rate,
        "Frame rate",
        "Frames a second of photos, sequences and stacks. Video keeps its own times.",
        needs_solve=True,
    )
    background_image: Path | None = _setting(
        None, values.as_path, "The empty scene", "A picture of the empty scene.", needs_solve=True
    )
    background_stretch: tuple[float, float] | None = _setting(
        None,
        values.as_stretch,
        "Empty stretch",
        "Times between which the scene is empty.",
        needs_solve=True,
    )
    rank: int | None = _setting(
        None,
        Number(1, 32, is_whole=True),
        "Rank",
        "How many pictures the background is mixed from. Found unless it is set.",
        needs_solve=True,
    )
    solver_size: int = _setting(
        64,
        Number(16, 256, "px", is_whole=True),
        "Solver size",
        "The side of the small grey picture that each frame becomes for the solver.",
        needs_solve=True,
    )
    quality: Quality = _setting(
        "standard",
        values.as_quality,
        "Quality",
        "Of exported video: draft is quickest, standard is between, best keeps most.",
    )
    backdrop: str = _setting(
        "blur",
        values.as_backdrop,
        "Backdrop",
        "What a composite is laid over: blur, a colour or an image.",
    )

    def __post_init__(self) -> None:
        for name, definition in DEFINITIONS.items():
            if definition.default is not None or getattr(self, name) is not None:
                values.set_checked(self, name, definition.check, name)
        if self.end is not None and self.end <= (self.start or 0):
            raise CleanplateError(f"end ({self.end:g}) must be after start ({self.start or 0:g}).")
        if self.background_image and self.background_stretch:
            raise CleanplateError("Give background_image or background_stretch, not both.")

    def needs_new_solve(self, other: Settings) -> bool:
        """Whether the two differ in what shapes the model of the background."""
        return any(
            getattr(self, name) != getattr(other, name)
            for name, definition in DEFINITIONS.items()
            if definition.needs_solve
        )

    @property
    def backdrop_image(self) -> Path | None:
        is_image = self.backdrop != "blur" and parse_colour(self.backdrop) is None
        return Path(self.backdrop) if is_image else None

    @property
    def images(self) -> list[Path]:
        """The files that these settings read."""
        return [path for path in (self.background_image, self.backdrop_image) if path]


DEFINITIONS: dict[str, Definition] = {f.name: f.metadata["definition"] for f in fields(Settings)}
