"""The one table of what can be exported."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum, auto
from functools import partial

from cleanplate.core.errors import CleanplateError
lazy from cleanplate.export import editing, writers
lazy from cleanplate.export.clip import Clip, Draw, Writer

type _LazyWriter = Callable[[], Writer]  # so that listing the kinds loads no codec
type _LazyPictures = Callable[[], Callable[[Clip], Draw]]

_SEQUENCE_SUFFIXES = {"PNG": "png", "TIFF": "tif", "EXR": "exr"}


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
    form: str = "MP4"  # its name among the other forms of the same pictures, if there are any
    form_of: str | None = None  # the kind that those are listed under

    @property
    def is_folder(self) -> bool:
        return "." not in self.ending

    def file_name(self, stem: str) -> str:
        return f"{stem}_{self.ending}"


def _for_editors_too(kind: Kind, pictures: _LazyPictures) -> list[Kind]:
    """A kind of MP4, and the same pictures as ProRes and as each kind of sequence."""
    prores = _form(kind, "ProRes", kind.ending.replace(".mp4", ".mov"), _prores(pictures))
    return [kind, prores, *(_sequence_form(kind, form, pictures) for form in _SEQUENCE_SUFFIXES)]


def _sequence_form(kind: Kind, form: str, pictures: _LazyPictures, *, alpha: bool = False) -> Kind:
    return _form(kind, form, None, _sequence(pictures, form, alpha=alpha))


def _form(kind: Kind, form: str, ending: str | None, writer: _LazyWriter) -> Kind:
    name = f"{kind.name.removesuffix('-png')}-{form.lower()}"
    description = f"The same as {form}" if ending else f"The same, as one {form} for each frame"
    return Kind(
        name,
        ending or name,
        kind.title,
        description,
        writer,
        needs=kind.needs,
        form=form,
        form_of=kind.name,
    )


def _prores(pictures: _LazyPictures, *, alpha: bool = False) -> _LazyWriter:
    return lambda: partial(editing.prores_video, pictures=pictures(), alpha=alpha)


def _sequence(pictures: _LazyPictures, form: str, *, alpha: bool) -> _LazyWriter:
    suffix = _SEQUENCE_SUFFIXES[form]
    return lambda: partial(editing.sequence, pictures=pictures(), alpha=alpha, suffix=suffix)


_CUTOUT_PICTURES = Kind(
    "cutout-png",
    "cutout-png",
    "Cut-out pictures",
    "The same, as a picture for each frame",
    _sequence(lambda: writers.foreground_pictures, "PNG", alpha=True),
    form="PNG",
)
_ALL = (
    *_for_editors_too(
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
        lambda: writers.background_pictures,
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
        _prores(lambda: writers.foreground_pictures, alpha=True),
    ),
    _CUTOUT_PICTURES,
    *(
        _sequence_form(_CUTOUT_PICTURES, form, lambda: writers.foreground_pictures, alpha=True)
        for form in ("TIFF", "EXR")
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
    """From names, or text with commas between them. "all" is each kind in its first form."""
    text = names if isinstance(names, str) else ",".join(names)
    wanted = dict.fromkeys(text.lower().replace(",", " ").split())
    for name in wanted or [text]:
        if name not in KINDS and name != "all":
            raise CleanplateError(
                f"{name!r} is not a kind of export; choose from {', '.join(KINDS)}."
            )
    every = [kind.name for kind in _ALL if not kind.form_of and "all" in wanted]
    return [KINDS[name] for name in dict.fromkeys([*every, *wanted]) if name != "all"]
