"""A separated clip, ready to look at and to export."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property, lru_cache, partial
from itertools import repeat
from pathlib import Path
from typing import Self

import numpy as np

from cleanplate.api.time_range import TimeRange
from cleanplate.core.job import Job
from cleanplate.core.layers import Layers
from cleanplate.core.picture import Frame, Picture
from cleanplate.core.settings import Settings
from cleanplate.core.threads import bundle_for, is_huge, mapped_ahead, usable_cores
from cleanplate.media import Source
from cleanplate.separation.tracking.events import find_events
lazy from cleanplate import export
lazy from cleanplate.separation.rendering import Diagnosis, LabelledFrame, Renderer

_MOST_THREADS = 4  # each holds frames in memory, and the codecs need cores too


class Separation:
    """The result of `separate`. Close it, or use it in a `with` block, to release the file."""

    def __init__(
        self, source: Source, whole: Renderer, settings: Settings, solved: TimeRange
    ) -> None:
        self._source, self._whole, self._solved = source, whole, solved
        chosen = TimeRange.of(settings).frames_among(whole.scene.times, source.path)
        self._renderer = renderer = whole.trimmed(chosen)
        self._scene = scene = renderer.scene
        self.settings = settings
        self.path = source.path
        self.format = source.format
        self.is_video = source.is_video
        self.times = scene.times
        self.cuts = scene.cuts
        # Stepping through the clip labels each frame once, not three times.
        self._labelled = lru_cache(4)(
            lambda index: renderer.label(index, source.frame_at(scene.times[index]), settings)
        )

    def __len__(self) -> int:
        return len(self.times)

    @property
    def notes(self) -> list[str]:
        """Sentences that the user should read: a damaged file, a stretch that is all blur."""
        return self._source.notes + self._scene.notes(self.path.name)

    @cached_property
    def activity(self) -> np.ndarray:
        """For each frame, the share of the picture that moves, outside the ignored regions."""
        return self._scene.activity(self.settings)

    @cached_property
    def events(self) -> list[tuple[int, int]]:
        """The first and last frame index of each spell of movement."""
        return find_events(self.times, self.activity)

    @cached_property
    def plate_picture(self) -> Picture:
        return self._renderer.plate()

    @property
    def plate(self) -> np.ndarray:
        """The empty scene: height x width x 3 RGB, or height x width if the source is grey."""
        return self.plate_picture.to_array()

    def frame(self, index: int) -> Layers:
        """Any one frame, exactly as `frames` gives it."""
        index = range(len(self))[index]
        near = {i: self._labelled(i) for i in self._with_neighbours(index, index + 1)}
        return self._renderer.layers(near.pop(index), list(near.values()), self.settings)

    def frames(self, start: int = 0) -> Generator[Layers]:
        """The frames in order. They are worked out a little ahead, on every core."""
        if start >= len(self):
            return
        renderer, settings = self._renderer, self.settings
        # Two stages share the cores. More threads than cores would only queue for Python's lock.
        most = 0 if is_huge(self.format.pixels) else _MOST_THREADS
        threads = min((usable_cores() + 1) // 2, most)
        bundle = bundle_for(self.format.pixels)
        indices = self._with_neighbours(start, len(self))

        def label(pair: tuple[int, Frame]) -> LabelledFrame:
            return renderer.label(*pair, settings)

        def draw(group: tuple[LabelledFrame, list[LabelledFrame]]) -> Layers:
            return renderer.layers(*group, settings)

        with closing(self._source.frames(self.times[indices[0]])) as frames:
            numbered = zip(indices, frames, strict=False)
            with closing(mapped_ahead(label, numbered, threads, bundle)) as labelled:
                groups = (group for group in _among_neighbours(labelled) if group[0].index >= start)
                yield from mapped_ahead(draw, groups, threads, bundle)

    def panorama(self, job: Job | None = None) -> np.ndarray:
        """All of the empty scene that the camera saw, with alpha; the plate if it never moved."""
        return self._renderer.panorama(self._frame_at, job or Job())

    def _frame_at(self, index: int) -> Frame:
        return self._source.frame_at(self.times[index])

    def _empty_frames(self) -> Generator[Layers]:
        """As if nothing had passed. Only a moving camera's need the clip to be read."""
        with closing(self._source.frames(self.times[0])) as frames:
            given = frames if self._scene.moves else repeat(None)
            for index, frame in zip(range(len(self)), given, strict=False):
                yield Layers.empty(
                    index, Frame(self.times[index], self._renderer.background(index, frame))
                )

    def _with_neighbours(self, start: int, stop: int) -> range:
        return range(max(start - 1, 0), min(stop + 1, len(self)))

    def diagnosis(self, index: int) -> Diagnosis:
        """What the solver made of one frame."""
        return self._renderer.diagnosis(index, self._frame_at(index), self.settings)

    def needs_new_solve(self, settings: Settings) -> bool:
        is_covered = self._solved.covers(TimeRange.of(settings))
        return not is_covered or self.settings.needs_new_solve(settings)

    def with_settings(self, settings: Settings) -> Separation:
        """The same model, rendered with other matte or export settings or a shorter range."""
        if self.needs_new_solve(settings):
            raise ValueError("These settings change the model: call separate() with them.")
        return Separation(self._source, self._whole, settings, self._solved)

    def export(
        self,
        folder: str | os.PathLike[str],
        kinds: Iterable[str] | None = None,
        *,
        stem: str | None = None,
        overwrite: bool = False,
        job: Job | None = None,
    ) -> dict[str, Path]:
        """Write the given kinds in one pass, and return the path of each."""
        stem = stem or export.unique_stems([self.path])[0]
        kinds = export.DEFAULT_KINDS if kinds is None else kinds
        outputs = export.output_paths(stem, folder, kinds)
        clip = export.Clip(
            self._source,
            self.times,
            self.settings,
            lambda: self.plate_picture,
            partial(self.panorama, job),
            self._empty_frames,
            self.frames,
        )
        export.write(clip, outputs, overwrite=overwrite, job=job)
        return outputs

    def close(self) -> None:
        self._source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _among_neighbours(
    labelled: Iterator[LabelledFrame],
) -> Iterator[tuple[LabelledFrame, list[LabelledFrame]]]:
    before, now = None, next(labelled, None)
    while now:
        after = next(labelled, None)
        yield now, [other for other in (before, after) if other]
        before, now = now, after
