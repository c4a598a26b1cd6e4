"""Layers to finished files. Only the functions that write them load the codecs."""

from cleanplate.export.kinds import DEFAULT_KINDS, KINDS, Kind
from cleanplate.export.paths import check_outputs, existing_outputs, output_paths, unique_stems
lazy from cleanplate.export.clip import Clip
lazy from cleanplate.export.writing import save_picture, write

__all__ = [
    "DEFAULT_KINDS",
    "KINDS",
    "Clip",
    "Kind",
    "check_outputs",
    "existing_outputs",
    "output_paths",
    "save_picture",
    "unique_stems",
    "write",
]
