"""A small street scene, drawn from nothing, for trying the app and for the pictures in its guides.

Lengths are pixels of the finished 960 x 540 picture.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Frame, Picture, PictureFormat
from cleanplate.core.staging import staged
from cleanplate.core.threads import usable_cores
from cleanplate.media.encode.video import VideoWriter, h264

WIDTH, HEIGHT, RATE, SECONDS = 960, 540, 24, 10
_FORMAT = PictureFormat(WIDTH, HEIGHT, "yuv420", matrix="bt601")  # as OpenCV converts
_DOORSTEP, _KERB = 340, 392
_SPRITE_WIDTH, _SPRITE_HEIGHT, _SPRITE_GROUND = 340, 150, 136
_TYRE, _GLASS, _SKIN = "#17181c", "#bfe6f5", "#eab48c"

Point = tuple[float, float]


class _Canvas:
    """Draws smooth shapes, at twice the size, on a transparent sheet."""

    def __init__(self, width: int, height: int, origin: Point = (0, 0)) -> None:
        self._pixels = np.zeros((2 * height, 2 * width, 4), np.uint8)
        self._origin = np.array(origin)

    def polygon(self, colour: str, *points: Point) -> None:
        cv2.fillPoly(self._pixels, [self._place(points)], _rgba(colour))

    def box(self, colour: str, x: float, y: float, width: float, height: float) -> None:
        self.polygon(colour, (x, y), (x + width, y), (x + width, y + height), (x, y + height))

    def rounded(self, colour: str, radius: float, *points: Point) -> None:
        self.polygon(colour, *points)
        self.line(colour, 2 * radius, *points, points[0])

    def line(self, colour: str, width: float, *points: Point) -> None:
        cv2.polylines(self._pixels, [self._place(points)], False, _rgba(colour), round(2 * width))

    def disc(self, colour: str, centre: Point, radius: float, rim: float = -1) -> None:
        x, y = self._place([centre])[0].tolist()
        cv2.circle(self._pixels, (x, y), round(2 * radius), _rgba(colour), round(2 * rim))

    def finish(self) -> np.ndarray:
        """RGBA, with the colours multiplied by alpha."""
        return cv2.resize(self._pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

    def _place(self, points: Sequence[Point]) -> np.ndarray:
        return np.rint(2 * (np.array(points) + self._origin)).astype(np.int32)


class _Subject(NamedTuple):
    """Something that crosses the street. It is drawn facing right, standing on (0, 0)."""

    draw: Callable[[_Canvas, float], None]
    ground: int
    speed: float  # pixels a second; negative is leftwards
    at_centre: float  # seconds


def write_sample(path: Path, job: Job | None = None, *, handheld: bool = False) -> None:
    job = job or Job()
    times = [Fraction(index, RATE) for index in range(RATE * SECONDS)]
    with (
        staged([path], overwrite=True) as (unfinished,),
        VideoWriter(unfinished, _FORMAT, times, h264("standard", usable_cores())) as writer,
    ):
        for frame in sample_frames(handheld=handheld):
            job.report("Drawing the sample", float(frame.time) / SECONDS)
            writer.write(frame.picture.planes)


def sample_frames(*, handheld: bool = False) -> Iterator[Frame]:
    """Three bursts of traffic in slowly changing light, with sensor noise. Always the same."""
    random = np.random.default_rng(7)
    street = _street(random)
    noise = random.normal(0, 1.3, (2 * HEIGHT, WIDTH)).round().astype(np.int8)
    for index in range(RATE * SECONDS):
        time = index / RATE
        scene = street.copy()
        for subject in _SUBJECTS:
            _add(scene, subject, time)
        if handheld:
            scene = _by_hand(scene, time)
        lit = cv2.convertScaleAbs(scene, alpha=0.96 + 0.04 * math.cos(0.55 * time))
        planes = cv2.cvtColor(lit, cv2.COLOR_RGB2YUV_I420)
        grain = noise[random.integers(HEIGHT) :][:HEIGHT]
        luma = cv2.add(planes[:HEIGHT], grain, dtype=cv2.CV_8U)
        chroma = planes[HEIGHT:].reshape(2, HEIGHT // 2, WIDTH // 2)
        yield Frame(Fraction(index, RATE), Picture((luma, *chroma), _FORMAT))


def _by_hand(scene: np.ndarray, time: float) -> np.ndarray:
    """A closer view, which sweeps along the street and back with a slight tremor."""
    x = WIDTH / 2 - 150 * math.cos(0.6 * time) + 3 * math.sin(7 * time)
    y = 340 + 6 * math.sin(1.3 * time) + 2 * math.sin(9 * time)
    view = cv2.getRotationMatrix2D((x, y), 1.2 * math.sin(1.7 * time), 1.6)
    view[:, 2] += np.array([WIDTH / 2 - x, HEIGHT / 2 - y])
    return cv2.warpAffine(scene, view, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC)


def _add(scene: np.ndarray, subject: _Subject, time: float) -> None:
    travelled = subject.speed * (time - subject.at_centre)
    left = round((WIDTH - _SPRITE_WIDTH) / 2 + travelled)
    first, last = max(left, 0), min(left + _SPRITE_WIDTH, WIDTH)
    if first >= last:
        return
    canvas = _Canvas(_SPRITE_WIDTH, _SPRITE_HEIGHT, (_SPRITE_WIDTH / 2, _SPRITE_GROUND))
    subject.draw(canvas, time)
    sprite = canvas.finish()[:, :: 1 if subject.speed > 0 else -1].astype(np.float32)
    alpha = sprite[..., 3] / 255
    onto_ground = np.array([[1, 0, 0], [0, -0.1, 1.1 * _SPRITE_GROUND - 6]])
    shadow = cv2.blur(cv2.warpAffine(alpha, onto_ground, alpha.shape[::-1]), (9, 5))
    showing = (1 - 0.25 * shadow) * (1 - alpha)
    top, columns = subject.ground - _SPRITE_GROUND, slice(first - left, last - left)
    patch = scene[top : top + _SPRITE_HEIGHT, first:last]
    patch[:] = patch * showing[:, columns, None] + sprite[:, columns, :3] + 0.5


def _street(random: np.random.Generator) -> np.ndarray:
    canvas = _Canvas(WIDTH, HEIGHT)
    for x, y in (130, 52), (520, 36), (815, 62):
        for dx, dy, radius in (-30, 7, 13), (-8, -2, 22), (18, 2, 18), (38, 9, 11):
            canvas.disc("#f6fafc", (x + dx, y + dy), radius)
        canvas.box("#f6fafc", x - 30, y + 8, 68, 12)
    walls = "#e9c9a3", "#c98870", "#efe3cb", "#93b5ad", "#e5b48d", "#a9b8cc", "#e3d0b2"
    for number, wall in enumerate(walls):
        _house(canvas, 138 * number - 3, wall, floors=(3, 2, 3, 3, 2, 3, 2)[number], number=number)
    canvas.box("#cfc7ba", 0, _DOORSTEP, WIDTH, _KERB - _DOORSTEP)
    for x in range(-40, WIDTH + 40, 46):
        canvas.line("#bbb2a4", 1, (x, _DOORSTEP), (x + (x - WIDTH / 2) / 14, _KERB))
    canvas.line("#bbb2a4", 1, (0, 364), (WIDTH, 364))
    canvas.box("#757a84", 0, _KERB, WIDTH, HEIGHT - _KERB)
    canvas.box("#a59e93", 0, _KERB, WIDTH, 7)
    for x in range(20, WIDTH, 110):
        canvas.box("#e8e4d8", x, 466, 56, 4)
    for x in 135, 549, 825:
        _tree(canvas, x, random)
    for x in 273, 687:
        canvas.line("#3f4a52", 3, (x, 352), (x, 246))
        canvas.rounded(
            "#3f4a52", 2, (x - 8, 228), (x, 221), (x + 8, 228), (x + 4, 245), (x - 4, 245)
        )
        canvas.polygon("#ffedb8", (x - 6, 230), (x + 6, 230), (x + 3, 243), (x - 3, 243))
    drawn = canvas.finish().astype(np.float32)
    sky = np.linspace((126, 184, 228), (268, 272, 262), HEIGHT)[:, None]
    alpha = drawn[..., 3:] / 255
    texture = sum(
        cv2.resize(random.normal(0, depth, (HEIGHT // size, WIDTH // size)), (WIDTH, HEIGHT))
        for size, depth in ((2, 0.016), (7, 0.01), (60, 0.015))
    )
    street = drawn[..., :3] * np.expand_dims(1 + texture, 2) + sky * (1 - alpha)
    return street.clip(0, 255).astype(np.uint8)


def _house(canvas: _Canvas, x: float, wall: str, floors: int, number: int) -> None:
    top = _DOORSTEP - 84 - 52 * floors
    roof = ("#8d5a4e", "#5f6b78")[number % 2]
    if floors == 2:
        canvas.box("#a56f5c", x + 98, top - 46, 14, 36)
        canvas.polygon(roof, (x - 2, top), (x + 69, top - 48), (x + 140, top))
    else:
        canvas.polygon(roof, (x - 2, top), (x + 14, top - 22), (x + 124, top - 22), (x + 140, top))
    canvas.box(wall, x, top, 138, _DOORSTEP - top)
    canvas.box("#f5efe2", x, top, 138, 5)
    for y in range(top + 18, _DOORSTEP - 100, 52):
        for left in x + 17, x + 58, x + 99:
            canvas.box("#f8f3e8", left - 2, y - 2, 26, 37)
            canvas.box("#5b7b94", left, y, 22, 32)
            canvas.polygon("#7f9fb5", (left, y), (left + 18, y), (left, y + 24))
            canvas.line("#f8f3e8", 1, (left + 11, y), (left + 11, y + 32))
    paint = ("#3f7f76", "#b5534a", "#496b9c")[number % 3]
    canvas.box("#f8f3e8", x + 12, 276, 114, 64)
    canvas.box("#6f8ea3", x + 15, 279, 72, 46)
    canvas.box(paint, x + 15, 328, 72, 12)
    canvas.box(paint, x + 92, 279, 31, 61)
    canvas.disc("#f0d58c", (x + 98, 312), 1.5)
    for stripe in range(9):
        colour = "#fbf6ea" if stripe % 2 else paint
        canvas.box(colour, x + 10.5 + 13 * stripe, 262, 13, 17)
        canvas.disc(colour, (x + 17 + 13 * stripe, 279), 6.5)


def _tree(canvas: _Canvas, x: float, random: np.random.Generator) -> None:
    canvas.line("#6e523c", 7, (x, 352), (x, 250))
    for light, colour in enumerate(("#3f7350", "#548c58", "#74a864", "#9cc477")):
        for _ in range(30):
            angle, reach = random.uniform(0, math.tau), (36 - 3 * light) * random.random() ** 0.5
            centre = (
                x + reach * math.cos(angle) - 3 * light,
                236 + reach * math.sin(angle) - 4 * light,
            )
            canvas.disc(colour, centre, random.uniform(0.6, 1) * (17 - 4 * light))


def _wheels(canvas: _Canvas, time: float, radius: float, *places: float) -> None:
    for x in places:
        canvas.disc(_TYRE, (x, -radius), radius)
        canvas.disc("#dfe3e8", (x, -radius), radius * 0.55)
        canvas.disc(_TYRE, _swing((x, -radius), -14 * time, radius * 0.3), 1.5)


def _car(paint: str, canvas: _Canvas, time: float) -> None:
    canvas.rounded(paint, 7, (-88, -20), (-86, -40), (50, -42), (86, -34), (88, -20))
    canvas.rounded(paint, 6, (-70, -42), (-50, -66), (14, -66), (44, -42))
    canvas.rounded(_GLASS, 2, (-60, -47), (-47, -63), (-20, -63), (-20, -47))
    canvas.rounded(_GLASS, 2, (-10, -47), (-10, -63), (12, -63), (32, -47))
    canvas.line("#fff3c4", 6, (84, -33), (90, -31))
    canvas.line("#ffffff", 2, (-8, -37), (2, -37))
    _wheels(canvas, time, 17, -54, 56)


def _bus(canvas: _Canvas, time: float) -> None:
    canvas.rounded("#f6b81f", 9, (-146, -24), (-146, -106), (138, -106), (146, -60), (146, -24))
    for x in range(-138, 100, 48):
        canvas.rounded(_GLASS, 3, (x, -98), (x + 34, -98), (x + 34, -70), (x, -70))
    canvas.rounded(_GLASS, 3, (106, -98), (136, -98), (143, -60), (106, -60))
    canvas.line("#d9482f", 5, (-150, -48), (150, -48))
    _wheels(canvas, time, 20, -92, 92)


def _runner(canvas: _Canvas, time: float) -> None:
    hip, shoulder = (0, -42), (5, -68)
    for phase in 9 * time, 9 * time + math.pi:
        thigh = 0.15 + 0.7 * math.sin(phase)
        knee = _swing(hip, thigh, 20)
        canvas.line("#232c5c", 7, hip, knee, _swing(knee, thigh - 0.7 + 0.6 * math.cos(phase), 21))
        elbow = _swing(shoulder, -thigh, 14)
        canvas.line("#e8308a", 5, shoulder, elbow, _swing(elbow, 1.6 - thigh, 13))
    canvas.line("#e8308a", 14, (0, -46), shoulder)
    canvas.disc("#3a2418", (6, -85), 8)
    canvas.disc(_SKIN, (9, -83), 6.5)


def _cyclist(canvas: _Canvas, time: float) -> None:
    rear, front, crank, saddle, bar = (-30, -19), (32, -19), (-3, -18), (-13, -53), (23, -57)
    for hub in rear, front:
        canvas.disc(_TYRE, hub, 18, rim=4)
    canvas.line("#ffd23c", 4, rear, crank, saddle, rear, saddle, bar, crank, bar, front)
    for phase in -8 * time, -8 * time + math.pi:
        pedal = _swing(crank, phase, 8)
        canvas.line("#1d2440", 7, saddle, (6, pedal[1] / 2 - 35), pedal)
    canvas.line("#ff6a1f", 14, (-11, -59), (5, -80))
    canvas.line("#ff6a1f", 5, (6, -80), bar)
    canvas.disc("#1b57d6", (12, -96), 8.5)
    canvas.disc(_SKIN, (14, -92), 6.5)


def _swing(pivot: Point, angle: float, length: float) -> Point:
    """The end of a limb that hangs from the pivot and is turned forwards by the angle."""
    return pivot[0] + length * math.sin(angle), pivot[1] + length * math.cos(angle)


def _rgba(colour: str) -> tuple[int, ...]:
    return (*bytes.fromhex(colour[1:]), 255)


# From far to near.
_SUBJECTS = (
    _Subject(_runner, ground=382, speed=190, at_centre=0.6),
    _Subject(_cyclist, ground=428, speed=-230, at_centre=1.2),
    _Subject(_bus, ground=452, speed=-520, at_centre=5.5),
    _Subject(partial(_car, "#12b5a5"), ground=452, speed=-480, at_centre=8.8),
    _Subject(partial(_car, "#e5352f"), ground=516, speed=340, at_centre=0.85),
    _Subject(partial(_car, "#2563eb"), ground=516, speed=420, at_centre=9.1),
)
