"""From a file to its separation."""

from contextlib import closing
from copy import deepcopy
from fractions import Fraction

import numpy as np

from cleanplate.api.model_store import ModelStore
from cleanplate.api.progress import Reading
from cleanplate.api.result import Separation
from cleanplate.api.time_range import TimeRange
from cleanplate.core.job import Job, Progress
from cleanplate.core.picture import Frame, Picture, PictureFormat
from cleanplate.core.settings import Settings
from cleanplate.core.threads import release_freed_memory, with_head_start
from cleanplate.media import Footage, Source, open_source, read_picture
from cleanplate.separation.background.preview import preview_frames, preview_of
from cleanplate.separation.shots.sampling import most_samples
lazy from cleanplate.core.kernels import on_compiling
lazy from cleanplate.export.compositing import Compositor
lazy from cleanplate.separation.rendering import Renderer
lazy from cleanplate.separation.scene import Scene, build_scene

_OVERVIEW_FRAMES = 16
_OVERVIEW_FOR_EXCERPT = 28  # no earlier window hands on what it saw


def separate(
    path: Footage, settings: Settings | None = None, *, job: Job | None = None
) -> Separation:
    """Model the background of a video, a stack, a folder or list of images, or an array.

    The clip is read once here, and again as the result's frames are asked for. Raises
    `CleanplateError` if it cannot be used, and `Cancelled` if `job` is cancelled.
    """
    settings = settings or Settings()
    job = job or Job()
    job.report("Opening the clip")
    source = open_source(path, settings.frame_rate)
    try:
        chosen = TimeRange.of(settings)
        read = chosen.with_context(source)
        if job.on_preview and (few := _spread(source, preview_frames(source.format), read)):
            job.on_preview(preview_of(few))
        given = _given_background(source, settings, job)
        scene = _model(source, settings, job, read, chosen, given=given)
        result = Separation(source, Renderer(scene), settings, chosen)
        release_freed_memory()
        job.report("Done", 1)
    except BaseException:
        source.close()
        raise
    return result


def warm_up() -> None:
    """Load the compiled loops, or compile them on a first run, by separating a tiny clip."""
    format = PictureFormat(384, 288, "yuv420")
    noise = np.random.default_rng(0).integers(90, 110, (4, 288, 384), np.uint8)
    noise[0, :16, :16] = 235
    frames = [
        Frame(Fraction(i), Picture((y, y[::2, ::2].copy(), y[::2, ::2].copy()), format))
        for i, y in enumerate(noise)
    ]
    renderer = Renderer(
        build_scene(
            frames,
            lambda _: (frame for frame in frames),
            Settings(),
            Job(),
            is_video=True,
            models=[],
        )
    )
    first = renderer.label(0, frames[0], Settings())
    Compositor("black", format)(renderer.layers(first, [first] * 2, Settings()))


def _spread(source: Source, count: int, within: TimeRange) -> list[Picture]:
    # Copied, since one frame of a decoder keeps all of that decoder's memory in use.
    return [deepcopy(frame.picture) for frame in source.spread(count, *within)]


def _given_background(source: Source, settings: Settings, job: Job) -> Picture | None:
    if settings.background_image:
        return read_picture(settings.background_image, source.format)
    if settings.background_stretch:
        empty = TimeRange(*settings.background_stretch)
        scene = _model(source, settings, job, empty, empty, only_there=True)
        return Renderer(scene.trimmed(empty.frames_among(scene.times, source.path))).plate()
    return None


def _model(
    source: Source,
    settings: Settings,
    job: Job,
    read: TimeRange,
    wanted: TimeRange,
    *,
    given: Picture | None = None,
    only_there: bool = False,
) -> Scene:
    """Unless `only_there`, a few frames from all over the clip help to show what is behind."""

    def announce_compiling() -> None:
        if job.on_progress:
            job.on_progress(Progress("Compiling for this computer (first run only)", None))

    is_excerpt = read != TimeRange() and not only_there
    count = _OVERVIEW_FOR_EXCERPT if is_excerpt else _OVERVIEW_FRAMES
    reading = Reading(source, read, job)
    # So many first frames are kept as samples in any case, so decoding them early takes no memory.
    early = most_samples(source.format)
    with (
        closing(source.frames(*read)) as decoded,
        with_head_start(decoded, early) as frames,
        on_compiling(announce_compiling),
    ):
        return build_scene(
            reading.followed(frames),
            source.frames,
            settings,
            reading.fit_job,
            is_video=source.is_video,
            models=ModelStore(),
            given=given,
            wanted=wanted.exactly,
            overview=lambda: _spread(source, count, read if only_there else TimeRange()),
            is_excerpt=is_excerpt,
        )
