"""The one table of what can be exported."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum, auto

from cleanplate.core.errors import CleanplateError
lazy from cleanplate.export import writers

type _LazyWriter = Callable[[], writers.Writer]  # so that listing the kinds loads no codec


class Needs(IntEnum):
    """What a writer is given. Each takes more work than the one before, and includes it."""

    MODEL = auto()  # no frames
    BACKGROUNDS = auto()  # of each frame, for which the clip need not be read again
    LAYERS = auto()


@dataclass(frozen=True)
class Kind:
    name: str
    ending: str  # of the file's name; a folder's has no extension
    title: str
    description: str
    writer: _LazyWriter
    _: KW_ONLY
    needs: Needs = Needs.LAYERS
    takes_cores: bool = True  # a share of them, for its encoder
    uses_backdrop: bool = False
    is_default: bool = False

    @property
    def is_folder(self) -> bool:
        return "." not in self.ending

    def file_name(self, stem: str) -> str:
        return f"{stem}_{self.ending}"


_ALL = (
    Kind(
        "background",
        "background.mp4",
        "Background",
        "The scene without what moves",
        lambda: writers.background,
        needs=Needs.BACKGROUNDS,
        takes_cores=False,
        is_default=True,
    ),
    Kind(
        "foreground",
        "foreground.mp4",
        "Foreground",
        "What moves, on black, with sound",
        lambda: writers.foreground,
        is_default=True,
    ),
    Kind(
        "plate",
        "plate.png",
        "Clean plate",
        "One still picture of the empty scene",
        lambda: writers.plate,
        needs=Needs.MODEL,
        takes_cores=False,
        is_default=True,
    ),
    Kind(
        "panorama",
        "panorama.png",
        "Panorama",
        "All of the empty scene that a turning camera saw",
        lambda: writers.panorama,
        needs=Needs.MODEL,
        takes_cores=False,
    ),
    Kind(
        "side-by-side",
        "side-by-side.mp4",
        "Side by side",
        "Background and foreground in one video, with sound",
        lambda: writers.side_by_side,
    ),
    Kind("mask", "mask.mp4", "Mask", "What moves in white, on black", lambda: writers.mask),
    Kind(
        "composite",
        "composite.mp4",
        "New backdrop",
        "What moves, over a colour, an image or the blurred scene",
        lambda: writers.over_backdrop,
        uses_backdrop=True,
    ),
    Kind(
        "cutout",
        "cutout.mov",
        "Cut-out video",
        "What moves, with transparency, as ProRes 4444 for editors",
        lambda: writers.cutout,
    ),
    Kind(
        "cutout-png",
        "cutout-png",
        "Cut-out pictures",
        "What moves, with transparency, as one PNG for each frame",
        lambda: writers.cutout_pictures,
    ),
    Kind(
        "difference",
        "difference.tif",
        "Difference",
        "Frame minus background as a TIFF stack, for measuring",
        lambda: writers.difference,
        takes_cores=False,
    ),
    Kind(
        "events",
        "events.csv",
        "Motion events",
        "When and where things move, as a table",
        lambda: writers.events,
        takes_cores=False,
    ),
)
KINDS = {kind.name: kind for kind in _ALL}
DEFAULT_KINDS = tuple(kind.name for kind in _ALL if kind.is_default)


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
