"""The one table of what can be exported."""

from collections.abc import Iterable
from dataclasses import dataclass

from cleanplate.errors import CleanplateError


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    description: str
    ending: str  # of the file's name; a folder's has no extension

    def file_name(self, stem: str) -> str:
        return f"{stem}_{self.ending}"


KINDS = {
    kind.name: kind
    for kind in (
        Kind("background", "Background", "The scene without what moves", "background.mp4"),
        Kind("foreground", "Foreground", "What moves, on black, with sound", "foreground.mp4"),
        Kind("plate", "Clean plate", "One still picture of the empty scene", "plate.png"),
        Kind(
            "side-by-side",
            "Side by side",
            "Background and foreground in one video, with sound",
            "side-by-side.mp4",
        ),
        Kind("mask", "Mask", "What moves in white, on black", "mask.mp4"),
        Kind(
            "composite",
            "New backdrop",
            "What moves, over a colour, an image or the blurred scene",
            "composite.mp4",
        ),
        Kind(
            "cutout",
            "Cut-out video",
            "What moves, with transparency, as ProRes 4444 for editors",
            "cutout.mov",
        ),
        Kind(
            "cutout-png",
            "Cut-out pictures",
            "What moves, with transparency, as one PNG for each frame",
            "cutout-png",
        ),
        Kind(
            "difference",
            "Difference",
            "Frame minus background as a TIFF stack, for measuring",
            "difference.tif",
        ),
        Kind("events", "Motion events", "When and where things move, as a table", "events.csv"),
    )
}
DEFAULT_KINDS = ("background", "foreground", "plate")


def chosen_kinds(names: str | Iterable[str]) -> list[Kind]:
    """From names, or text with commas between them. "all" stands for every kind."""
    text = names if isinstance(names, str) else ",".join(names)
    wanted = dict.fromkeys(text.lower().replace(",", " ").split())
    for name in wanted or [text]:
        if name not in KINDS and name != "all":
            raise CleanplateError(
                f"{name!r} is not a kind of export; choose from {', '.join(KINDS)}."
            )
    return [KINDS[name] for name in (KINDS if "all" in wanted else wanted)]
