"""A separated clip, ready to look at and to export."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from cleanplate.job import Job
from cleanplate.layers import Layers
from cleanplate.media import Source
from cleanplate.picture import Picture
from cleanplate.settings import Settings

if TYPE_CHECKING:
    from cleanplate.separation.scene import Diagnosis, Scene

_MODEL_SETTINGS = (
    "steadying",
    "start",
    "end",
    "background_image",
    "background_stretch",
    "rank",
    "solver_size",
)
_WORKERS = min(os.cpu_count() or 1, 6)


class Separation:
    """The result of `separate`. Close it, or use it in a `with` block, to release the file."""

    def __init__(self, source: Source, scene: Scene, settings: Settings) -> None:
        self._source = source
        self._scene = scene
        self.settings = settings
        self.path = source.path
        self.format = source.format
        self.is_video = source.is_video
        self.times = scene.times
        self.cuts = scene.cuts
        self.activity = scene.activity
        self.events = scene.events

    def __len__(self) -> int:
        return len(self.times)

    @property
    def notes(self) -> list[str]:
        """Sentences that the user should read: a damaged file, a camera that travels."""
        return self._source.notes + self._scene.notes(self.path.name)

    @cached_property
    def plate_picture(self) -> Picture:
        return self._scene.plate()

    @property
    def plate(self) -> np.ndarray:
        """The empty scene: height x width x 3 RGB, or height x width if the source is grey."""
        return self.plate_picture.to_array()

    def frame(self, index: int) -> Layers:
        """Any one frame, exactly as `frames` gives it."""
        index = range(len(self))[index]
        return self._scene.layers(index, self._source.frame_at(self.times[index]), self.settings)

    def frames(self, start: int = 0) -> Generator[Layers]:
        """The frames in order. They are worked out a little ahead, on every core."""
        if start >= len(self):
            return
        ahead: deque[Future[Layers]] = deque()
        with (
            closing(self._source.frames(self.times[start])) as frames,
            ThreadPoolExecutor(_WORKERS) as pool,
        ):
            for index, frame in zip(range(start, len(self)), frames, strict=False):
                ahead.append(pool.submit(self._scene.layers, index, frame, self.settings))
                if len(ahead) > _WORKERS:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()

    def diagnosis(self, index: int) -> Diagnosis:
        """What the solver made of one frame."""
        return self._scene.diagnosis(index, self._source.frame_at(self.times[index]))

    def needs_new_solve(self, settings: Settings) -> bool:
        return any(
            getattr(settings, name) != getattr(self.settings, name) for name in _MODEL_SETTINGS
        )

    def with_settings(self, settings: Settings) -> Separation:
        """The same model, rendered with other matte or export settings."""
        if self.needs_new_solve(settings):
            raise ValueError("These settings change the model: call separate() with them.")
        return Separation(self._source, self._scene, settings)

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
        from cleanplate import export

        outputs = export.output_paths(
            stem or self.path.stem, Path(folder), export.DEFAULT_KINDS if kinds is None else kinds
        )
        export.write(
            self._source,
            self.frames,
            self.plate_picture,
            self.times,
            outputs,
            self.settings,
            overwrite=overwrite,
            job=job or Job(),
        )
        return outputs

    def close(self) -> None:
        self._source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
