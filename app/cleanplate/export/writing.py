"""Writing any set of kinds in one pass."""

import math
import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from fractions import Fraction
from functools import partial
from pathlib import Path

from cleanplate.errors import CleanplateError
from cleanplate.export.paths import check_outputs
from cleanplate.export.staging import staged
from cleanplate.export.writers import WRITERS, Clip
from cleanplate.job import Job
from cleanplate.layers import Layers
from cleanplate.media import Source
from cleanplate.media.images import write_still
from cleanplate.parallel import bundle_for, in_background, usable_cores
from cleanplate.picture import Picture
from cleanplate.settings import Settings

_STEP = "Writing the files"
_LIGHT_WORK = {"background", "difference", "events"}


def write(
    source: Source,
    frames: Callable[[], Iterator[Layers]],
    plate: Picture,
    times: Sequence[Fraction],
    outputs: Mapping[str, Path],
    settings: Settings,
    *,
    overwrite: bool = False,
    job: Job | None = None,
) -> None:
    """Write all the outputs or none. `frames` is called once, unless the plate alone is wanted."""
    job = job or Job()
    check_outputs(outputs, [source.path, *settings.images], overwrite=overwrite)
    job.report(_STEP, 0)
    with (
        staged(list(outputs.values()), overwrite=overwrite) as partials,
        in_background(partial(_write_plate, plate)) as write_plate,
    ):
        paths = dict(zip(outputs, partials, strict=True))
        if plate_path := paths.pop("plate", None):
            write_plate(plate_path)
        if paths:
            # Sharing the cores out saves memory: each thread of an encoder holds several frames.
            cores = math.ceil(usable_cores() / max(len(paths.keys() - _LIGHT_WORK), 1))
            _write_frames(paths, frames, Clip(source, times, settings, cores), job)
        job.report(_STEP, 1)


def save_picture(picture: Picture, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
    """Save as PNG or TIFF at the picture's own depth, or as JPEG the way it is displayed."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in (".png", ".tif", ".tiff", ".jpg", ".jpeg"):
        raise CleanplateError(f"{path.name} must end in .png, .tif or .jpg.")
    pixels = picture.to_display() if suffix.startswith(".j") else picture.to_array()
    with staged([path], overwrite=overwrite) as (unfinished,):
        write_still(unfinished, pixels, suffix)


def _write_plate(plate: Picture, path: Path) -> None:
    write_still(path, plate.to_array(), ".png")


def _write_frames(
    paths: Mapping[str, Path], frames: Callable[[], Iterator[Layers]], clip: Clip, job: Job
) -> None:
    with ExitStack() as stack:
        writers = [stack.enter_context(WRITERS[kind](path, clip)) for kind, path in paths.items()]
        bundle = bundle_for(clip.source.format.pixels)
        takers = [stack.enter_context(in_background(writer, bundle=bundle)) for writer in writers]
        stream = frames()
        if isinstance(stream, Generator):
            stack.enter_context(closing(stream))
        count = 0
        for count, layers in enumerate(stream, 1):
            job.report(_STEP, count / (len(clip.times) + 1))
            if count <= len(clip.times):
                for take in takers:
                    take(layers)
        if count != len(clip.times):
            raise CleanplateError(f"{clip.source.path.name} changed while it was being read.")
