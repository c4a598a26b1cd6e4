"""The model of a stretch in which the camera moves: where its subjects are, and what is behind."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cleanplate.core.picture import Picture
from cleanplate.core.settings import Settings
from cleanplate.separation.background.model import Canvas
from cleanplate.separation.fill.patches import Patch
from cleanplate.separation.foreground.fusion import canvas_evidence, motion_evidence
from cleanplate.separation.motion import BOUNDARY


class Mosaic(NamedTuple):
    """A canvas for some frames in which the camera only turns, or the scene is flat."""

    frames: range
    canvas: Canvas
    witnesses: np.ndarray  # how many samples showed each pixel of it empty


@dataclass(frozen=True)
class Subjects:
    """The evidence for them that needs the whole stretch, at the size of a proxy."""

    scores: np.ndarray  # frames x height x width: how far each pixel moves on its own, to 255
    inside: np.ndarray  # the picture without the bars and the rim, which stay with the camera
    mosaics: tuple[Mosaic, ...] = ()

    def mosaic_at(self, index: int) -> Mosaic | None:
        return next((mosaic for mosaic in self.mosaics if index in mosaic.frames), None)

    def evidence(self, index: int, proxy: np.ndarray, settings: Settings) -> np.ndarray:
        """Positive for foreground."""
        motion, mosaic = motion_evidence(self.scores[index], settings), self.mosaic_at(index)
        if mosaic is None:
            return motion
        camera, at = mosaic.canvas.camera, index - mosaic.frames.start
        background, noise = mosaic.canvas.seen_from(at, motion.shape)
        witnesses = camera.to_frame(mosaic.witnesses, at, motion.shape) * self.inside
        own = camera.comparable(proxy, background)
        return motion + canvas_evidence(own, background, noise, witnesses, motion, settings)


@dataclass(frozen=True)
class MovingModel:
    """Plain data. A frame's background is that frame with its patch."""

    subjects: Subjects
    patches: list[Patch]
    poses: np.ndarray
    plate: Picture

    @property
    def moving(self) -> np.ndarray:
        """For each frame, what moves by its motion alone."""
        return self.subjects.scores >= BOUNDARY
