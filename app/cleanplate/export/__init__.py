"""Layers to finished files. Only the functions that write them load the codecs."""

from typing import TYPE_CHECKING, Any

from cleanplate.export.kinds import DEFAULT_KINDS, KINDS, Kind
from cleanplate.export.paths import check_outputs, existing_outputs, output_paths, unique_stems

if TYPE_CHECKING:
    from cleanplate.export.writing import save_picture, write

__all__ = [
    "DEFAULT_KINDS",
    "KINDS",
    "Kind",
    "check_outputs",
    "existing_outputs",
    "output_paths",
    "save_picture",
    "unique_stems",
    "write",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from cleanplate.export import writing

    return getattr(writing, name)
