"""One pass over the frames, gathered into bounded windows that each get a model."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

import cv2
import numpy as np

from cleanplate.core.picture import Frame, Picture
from cleanplate.separation.measures import DARK
from cleanplate.separation.proxy import proxy_of, proxy_shape, resized_proxy
from cleanplate.separation.registration.odometry.odometry import Fix, Odometry
from cleanplate.separation.registration.poses import STILL, travel
from cleanplate.separation.shots import cuts
from cleanplate.separation.shots.repeats import Repeats, is_blank
from cleanplate.separation.shots.sampling import least_needed, most_samples

WINDOW_FRAMES = 1600  # the last window of a shot may be half as long again
OVERLAP_FRAMES = 150
FARTHEST_TRAVEL = 0.2  # of the picture's size; past it, a new window starts
SHAKE = 1 / 16  # of the picture's size; a camera that moves further is going somewhere
_USUAL_SOLVER_SIZE = 64  # pixels, for which those lengths hold
_UNMOVED = Fix(STILL, registered=True)
_LIGHT_STEP = 0.12  # the logarithm of a gain
_MOST_OF_ONE_PICTURE = 3  # samples: enough to be witnesses, too few to outvote the rest
_SAMPLES_A_LIGHT = 5  # one more is kept for a change of light for each so many


@dataclass
class Window:
    """Consecutive frames of one shot: a thumbnail of each, and a few of them whole."""

    first: int  # index in the clip
    is_video: bool  # photos have no cuts, and each may show something new
    after_cut: bool = False
    travels: bool = False  # it starts or ends because the camera moved too far
    overlap: int = 0  # frames shared with the window before
    is_part: bool = False  # of a shot too long for one window, or of which not all is read
    times: list[Fraction] = field(default_factory=list)
    thumbnails: list[np.ndarray] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    is_fresh: list[bool] = field(default_factory=list)  # neither blank nor a repeat
    samples: dict[int, Picture] = field(default_factory=dict)  # by index in the window
    origin: int = 0  # frames that were gathered before it, and split off
    # The first frame at each level of brightness, so that a brief change of light is sampled too.
    by_light: dict[int, tuple[int, Picture]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.times)

    @property
    def poses(self) -> np.ndarray:
        return np.stack([fix.pose for fix in self.fixes])

    @property
    def counted(self) -> np.ndarray:
        """The frames that say what is typical."""
        return np.array(self.is_fresh) | (not any(self.is_fresh))

    def add(self, frame: Frame, thumbnail: np.ndarray, fix: Fix, repeats: int) -> None:
        most = most_samples(frame.picture.format)
        self.samples[len(self)] = frame.picture
        if (
            len(same := [i for i in self.samples if i >= len(self) - repeats])
            > _MOST_OF_ONE_PICTURE
        ):
            del self.samples[least_needed(same, self.origin)]
        elif len(self.samples) > most:
            del self.samples[least_needed(self.samples, self.origin)]
        level = round(math.log(max(cv2.mean(thumbnail[0])[0], 0) + DARK) / _LIGHT_STEP)
        if len(self.by_light) < most // _SAMPLES_A_LIGHT:
            self.by_light.setdefault(level, (len(self), frame.picture))
        self.times.append(frame.time)
        self.thumbnails.append(thumbnail.astype(np.float16))
        self.fixes.append(fix)
        self.is_fresh.append(not repeats and not is_blank(thumbnail))

    def drop_samples(self) -> None:
        self.samples.clear()
        self.by_light.clear()

    def part(self, start: int, stop: int) -> Window:
        return replace(
            self,
            first=self.first + start,
            origin=self.origin + start,
            after_cut=self.after_cut and start == 0,
            overlap=self.overlap if start == 0 else 0,
            times=self.times[start:stop],
            thumbnails=self.thumbnails[start:stop],
            fixes=self.fixes[start:stop],
            is_fresh=self.is_fresh[start:stop],
            samples={i - start: p for i, p in self.samples.items() if start <= i < stop},
            by_light={
                k: (i - start, p) for k, (i, p) in self.by_light.items() if start <= i < stop
            },
        )


@dataclass
class _Reduced:
    frame: Frame
    brightness: np.ndarray
    thumbnail: np.ndarray


def scan(
    frames: Iterable[Frame],
    *,
    solver_size: int,
    steadying: bool,
    is_video: bool,
    is_excerpt: bool = False,
) -> Iterator[Window]:
    """Windows in order. Within a shot, each overlaps the one before it."""
    window = Window(0, is_video, is_part=is_excerpt)
    odometry, repeats, was_blank = None, Repeats(), False
    # Larger thumbnails get shorter windows, in about the same memory.
    length = int(
        np.clip(
            WINDOW_FRAMES * (_USUAL_SOLVER_SIZE / solver_size) ** 2,
            2 * OVERLAP_FRAMES,
            WINDOW_FRAMES,
        )
    )
    for reduced, cut in _with_cuts(_reduced(frame, solver_size) for frame in frames):
        fix = odometry.follow(reduced.brightness) if odometry else _UNMOVED
        # A fast pan changes the picture as much as a cut does, but can be followed.
        is_followed = odometry and fix.connected and not was_blank
        cut, was_blank = cut and is_video and not is_followed, is_blank(reduced.thumbnail)
        fix = _UNMOVED if cut else fix
        travelled = not cut and _leaves(window, fix)
        if cut or travelled:
            window.travels |= travelled
            yield from _split_at_dissolves(window)
            window = Window(
                window.first + len(window),
                is_video,
                after_cut=cut,
                travels=travelled,
                is_part=is_excerpt,
            )
        if steadying and (cut or odometry is None):
            odometry = Odometry(reduced.brightness)
        shown = repeats.before(reduced.brightness) if is_video else 0
        window.add(reduced.frame, reduced.thumbnail, fix, shown)
        if len(window) == length * 3 // 2:
            *earlier, window = _split_at_dissolves(window)
            yield from earlier
            if not earlier:
                window.is_part = True
                yield window.part(0, length)
                window = window.part(length - OVERLAP_FRAMES, len(window))
                window.overlap = OVERLAP_FRAMES
    if window:
        yield from _split_at_dissolves(window)


def _leaves(window: Window, fix: Fix) -> bool:
    if not window or fix.pose is window.fixes[-1].pose:
        return False
    if not window.is_video and not window.first and len(window.samples) == len(window):
        return False  # a handful of photos may be taken from anywhere
    return bool(travel(np.linalg.solve(window.fixes[0].pose, fix.pose)) > FARTHEST_TRAVEL)


def _split_at_dissolves(window: Window) -> list[Window]:
    if not window.is_video or window.travels:
        return [window]
    if travel(np.linalg.solve(window.fixes[0].pose, window.poses)).max() > SHAKE:
        return [window]  # the scene gives way to another because the camera turns
    split = cuts.find_dissolve(window.thumbnails, list(window.samples))
    if split is None or split <= window.overlap:
        return [window]
    before, after = window.part(0, split), window.part(split, len(window))
    after.after_cut = True
    return _split_at_dissolves(before) + _split_at_dissolves(after)


def _reduced(frame: Frame, solver_size: int) -> _Reduced:
    proxy = proxy_of(frame.picture, proxy_shape(frame.picture.format))
    thumbnail = resized_proxy(proxy, (solver_size, solver_size))
    return _Reduced(frame, proxy[0], thumbnail)


def _with_cuts(frames: Iterator[_Reduced]) -> Iterator[tuple[_Reduced, bool]]:
    behind: deque[np.ndarray] = deque(maxlen=cuts.REACH)
    ahead: deque[_Reduced] = deque()
    while True:
        while len(ahead) < cuts.REACH and (reduced := next(frames, None)):
            ahead.append(reduced)
        if not ahead:
            return
        cut = cuts.is_cut(behind, [reduced.thumbnail for reduced in ahead])
        behind.append(ahead[0].thumbnail)
        yield ahead.popleft(), cut
