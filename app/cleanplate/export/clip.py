"""What a writer is given, and what it gives."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from cleanplate.core.layers import Layers
from cleanplate.core.picture import Picture
from cleanplate.core.settings import Settings
from cleanplate.media import Source


@dataclass(frozen=True)
class Clip:
    """What there is to export. Each part is worked out only if a kind needs it."""

    source: Source
    times: Sequence[Fraction]
    settings: Settings
    plate: Callable[[], Picture]
    panorama: Callable[[], np.ndarray]
    backgrounds: Callable[[], Iterator[Layers]]  # as if nothing had passed
    layers: Callable[[], Iterator[Layers]]
    cores: int = 1  # for each writer


# A writer takes each frame's layers in turn, and finishes its file on leaving the context.
Take = Callable[[Layers], None]
Writer = Callable[[Path, Clip], AbstractContextManager[Take]]
Planes = Sequence[np.ndarray]
Draw = Callable[[Layers], Picture]  # in the format of the source
