"""Writing any set of kinds in one pass."""

import math
import os
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from cleanplate.core.errors import CleanplateError
from cleanplate.core.job import Job
from cleanplate.core.layers import Layers
from cleanplate.core.paths import expanded
from cleanplate.core.picture import Picture
from cleanplate.core.staging import staged
from cleanplate.core.threads import bundle_for, in_background_unless_huge, usable_cores
from cleanplate.export.clip import Clip, Take
from cleanplate.export.kinds import KINDS, Needs
from cleanplate.export.paths import check_outputs
from cleanplate.media.encode.images import write_still

_STEP = "Writing the files"


def write(
    clip: Clip, outputs: Mapping[str, Path], *, overwrite: bool = False, job: Job | None = None
) -> None:
    """Write all the outputs, which are paths by kind, or none."""
    job = job or Job()
    check_outputs(outputs, [*clip.source.files, *clip.settings.images], overwrite=overwrite)
    job.report(_STEP, 0)
    kinds = [KINDS[name] for name in outputs]
    # Sharing the cores out saves memory: each thread of an encoder holds several frames.
    sharing = max(sum(kind.takes_cores for kind in kinds), 1)
    clip = replace(clip, cores=math.ceil(usable_cores() / sharing))
    with staged(list(outputs.values()), overwrite=overwrite) as partials:
        with ExitStack() as stack:
            takers = []
            for kind, path in zip(kinds, partials, strict=True):
                take = stack.enter_context(kind.writer()(path, clip))
                if kind.needs > Needs.MODEL:
                    takers.append(take)
            if takers:
                needs_layers = any(kind.needs is Needs.LAYERS for kind in kinds)
                _feed(takers, clip.layers() if needs_layers else clip.backgrounds(), clip, job)
                if needs_layers:
                    clip.source.check_unchanged()
        job.report(_STEP, 1)


def save_picture(picture: Picture, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
    """Save as PNG or TIFF at the picture's own depth, or as JPEG the way it is displayed."""
    path = expanded(path)
    suffix = path.suffix.lower()
    if suffix not in (".png", ".tif", ".tiff", ".jpg", ".jpeg"):
        raise CleanplateError(f"{path.name} must end in .png, .tif or .jpg.")
    pixels = picture.to_display() if suffix.startswith(".j") else picture.to_array()
    with staged([path], overwrite=overwrite) as (unfinished,):
        write_still(unfinished, pixels, suffix)


def _feed(writers: list[Take], stream: Iterator[Layers], clip: Clip, job: Job) -> None:
    with ExitStack() as stack:
        pixels = clip.source.format.pixels
        queued = (in_background_unless_huge(w, pixels, bundle=bundle_for(pixels)) for w in writers)
        takers = list(map(stack.enter_context, queued))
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
