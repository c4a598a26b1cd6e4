"""One frame, separated."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from cleanplate.core.picture import Frame, Picture


class Layers:
    """A frame with its background and its matte, all at the source's size.

    `frame`, `background` and `foreground` are arrays as `Picture.to_array` gives them. `matte` is
    8-bit opacity. Pictures are worked out when they are first asked for.
    """

    def __init__(
        self,
        index: int,
        frame: Frame,
        matte: np.ndarray,
        background: Callable[[], Picture],
        subject: Callable[[], Picture] | None = None,
    ) -> None:
        self.index = index
        self.time: Fraction = frame.time
        self.frame_picture = frame.picture
        self.matte = matte
        self._render_background = background
        self._render_subject = subject

    @classmethod
    def empty(cls, index: int, frame: Frame) -> Self:
        """Of a frame that is all background."""
        matte = np.broadcast_to(np.uint8(0), frame.picture.planes[0].shape)
        return cls(index, frame, matte, lambda: frame.picture)

    @cached_property
    def background_picture(self) -> Picture:
        return self._render_background()

    @cached_property
    def subject_picture(self) -> Picture:
        """The frame, in the subject's own colour where the matte is partly clear."""
        return self._render_subject() if self._render_subject else self.frame_picture

    @property
    def frame(self) -> np.ndarray:
        return self.frame_picture.to_array()

    @property
    def background(self) -> np.ndarray:
        return self.background_picture.to_array()

    @property
    def foreground(self) -> np.ndarray:
        """The subjects over black."""
        frame = self.subject_picture.to_array()
        matte = self.matte if frame.ndim == 2 else cv2.merge([self.matte] * 3)
        depth = cv2.CV_8U if frame.dtype == np.uint8 else cv2.CV_16U
        return cv2.multiply(frame, matte, scale=1 / 255, dtype=depth)

    @property
    def mask(self) -> np.ndarray:
        """True where the matte is past mid-grey."""
        return self.matte >= 128
