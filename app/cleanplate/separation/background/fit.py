"""From a scanned window to its model: initialize, solve, lift."""

from collections.abc import Sequence

import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Picture
from cleanplate.core.settings import Settings
from cleanplate.core.threads import each
from cleanplate.separation.background.basis import PlaneBasis, combined
from cleanplate.separation.background.initialization import commonest, initialize, settled
from cleanplate.separation.background.lift import lift
from cleanplate.separation.background.light import Light, measure_light
from cleanplate.separation.background.model import Canvas, Model
from cleanplate.separation.background.refine import refine
from cleanplate.separation.background.samples import Samples, samples_of
from cleanplate.separation.background.solve import MOST_RANK, Solution, matrix_of, solve, with_tint
from cleanplate.separation.measures import with_wobble
from cleanplate.separation.proxy import proxy_of, proxy_shape, resized, resized_proxy
from cleanplate.separation.shots.stretches import Steady
from rpca_core.parallel import serial_blas

_UNSEEN_CHANGE = 0.4  # grey levels, root mean square
_AVERAGING = 2  # times less noise in a thumbnail than in a proxy
_BURNT = 240  # grey levels
_WELL_EXPOSED = 0.25  # share of the samples that set the standard
_MORE_BURNT = 0.05  # share of the picture by which a usable sample may exceed it
_MOST_RANK_IN_MOTION = 2  # each place is in few samples
_SOLVE_AT, _LIFT_AT = 0.35, 0.5  # shares of a fit's time


@serial_blas()
def fit(
    steady: Steady,
    settings: Settings,
    job: Job,
    distant_samples: Sequence[Picture],
    given: Picture | None,
) -> Model:
    """`given` is the empty scene if the user has it; only its brightness is then adapted."""
    job.report("Finding the background", 0)
    samples, pictures = samples_of(steady, distant_samples, job)
    camera, format, count = samples.camera, pictures[0].format, len(steady.window)
    initial, noise = _initialization(samples, given, job)

    job.report("Following the light", _SOLVE_AT)
    light, solution = _solve(samples, initial, noise, settings.rank, job)

    job.report("Drawing the background at full size", _LIFT_AT)
    if given:
        coefficients, typical = light.gain[:, None], np.ones(1, np.float32)
        proxy_basis = initial[None]
        basis = tuple(
            PlaneBasis.of(
                camera.to_canvas(plane - np.float32(zero), camera.typical)[None], zero, format.dtype
            )
            for plane, zero in zip(given.planes, format.black, strict=True)
        )
    else:
        coefficients = with_tint(solution.coefficients, light.tint)
        typical = np.median(coefficients[:count], axis=0)
        known = coefficients[samples.indices]
        refined = refine(samples, known, initial, noise, light, job)
        proxy_basis, noise = refined.basis, refined.noise
        basis = _lift_pictures(samples, pictures, known, refined.visible, job)

    held = _held(coefficients[:count], proxy_basis)
    noise = with_wobble(noise, combined(typical, proxy_basis))
    return Model(format, Canvas(camera, held, proxy_basis, noise, solution), typical, basis)


def fit_canvas(samples: Samples, rank: int | None, job: Job) -> tuple[Canvas, np.ndarray]:
    """The scene at the size of a proxy, and how many samples show each pixel of it empty."""
    initial, noise = _initialization(samples, None, job)
    light, solution = _solve(samples, initial, noise, rank, job, _MOST_RANK_IN_MOTION)
    coefficients = with_tint(solution.coefficients, light.tint)
    refined = refine(samples, coefficients[samples.indices], initial, noise, light, job)
    noise = with_wobble(refined.noise, combined(np.median(coefficients, axis=0), refined.basis))
    witnesses = (refined.visible & ~samples.hidden).sum(axis=0, dtype=np.uint8)
    return Canvas(samples.camera, coefficients, refined.basis, noise, solution), witnesses


def _initialization(
    samples: Samples, given: Picture | None, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """A first guess at the empty scene and its noise, with the changes of light taken out."""
    # Burnt-out highlights cannot be dimmed back, so use better exposed samples if there are enough.
    burnt = np.array([np.mean(samples.thumbnails[i][0] > _BURNT) for i in samples.indices])
    is_usable = burnt <= np.quantile(burnt, _WELL_EXPOSED) + _MORE_BURNT
    # Only samples of one view can stand in for each other.
    usable = np.flatnonzero(is_usable | (samples.hidden.mean(axis=(1, 2)) > _MORE_BURNT))
    thumbnails = [samples.thumbnails[i].astype(np.float32) for i in samples.indices[usable]]
    proxies, camera = [samples.proxies[i] for i in usable], samples.camera
    hidden = samples.hidden[usable]
    small = np.stack(
        [
            resized(mask.view(np.uint8) * np.uint8(255), thumbnails[0].shape[1:]) > 0
            for mask in hidden
        ]
    )
    with measure_light(thumbnails, commonest(thumbnails, small, job), small).undone(proxies):
        if not given:
            return settled(initialize(proxies, hidden, job), proxies, hidden, job)
        initial = camera.to_canvas(proxy_of(given, proxy_shape(given.format)), camera.typical)
        return initial, settled(initial, proxies, hidden, job)[1]


def _solve(
    samples: Samples,
    initial: np.ndarray,
    noise: np.ndarray,
    rank: int | None,
    job: Job,
    most_rank: int = MOST_RANK,
) -> tuple[Light, Solution]:
    """Each frame's light, and the robust PCA of the thumbnails."""
    size = samples.thumbnails[0].shape[1:]
    initial, noise = resized_proxy(initial, size), resized_proxy(noise, size) / _AVERAGING
    unseen = np.stack([samples.unseen(index) for index in range(len(samples.thumbnails))])
    light = measure_light(samples.thumbnails, initial, unseen)
    return light, solve(matrix_of(samples, initial, noise, light), size, rank, job, most_rank)


def _held(coefficients: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """While the light holds, frames share one background, which is then drawn only once."""
    levels = np.sqrt(np.square(basis).sum(axis=1).mean(axis=(1, 2)))
    held = coefficients.copy()
    for index in range(1, len(held)):
        if np.linalg.norm((held[index] - held[index - 1]) * levels) < _UNSEEN_CHANGE:
            held[index] = held[index - 1]
    return held


def _lift_pictures(
    samples: Samples,
    pictures: list[Picture],
    coefficients: np.ndarray,
    visible: np.ndarray,
    job: Job,
) -> tuple[PlaneBasis, ...]:
    basis, format = [], pictures[0].format
    for channel, zero in enumerate(format.black):
        planes = [picture.planes[channel] for picture in pictures]
        planes = each(job, samples.camera.to_canvas, planes, samples.indices)
        basis.append(
            PlaneBasis.of(lift(planes, zero, coefficients, visible, job), zero, format.dtype)
        )
    return tuple(basis)
