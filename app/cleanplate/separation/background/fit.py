"""From a scanned window to its model: initialize, solve, lift."""

from collections.abc import Sequence

import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Picture
from cleanplate.core.settings import Settings
from cleanplate.core.threads import each
from cleanplate.separation.background.basis import PlaneBasis, combined
from cleanplate.separation.background.initialization.even_light import evenly_lit
from cleanplate.separation.background.initialization.guess import initialize, settled
from cleanplate.separation.background.lift import lift
from cleanplate.separation.background.light import Light, measure_light
from cleanplate.separation.background.model import Canvas, Model
from cleanplate.separation.background.refine import Refined, refine
from cleanplate.separation.background.samples import Samples, samples_of
from cleanplate.separation.background.solve import MOST_RANK, Solution, matrix_of, solve, with_tint
from cleanplate.separation.measures import with_wobble
from cleanplate.separation.proxy import proxy_of, proxy_shape, resized_proxy, to_proxy_colours
from cleanplate.separation.shots.stretches import Steady
from rpca_core.parallel import serial_blas

_UNSEEN_CHANGE = 0.4  # grey levels, root mean square
_AVERAGING = 2  # times less noise in a thumbnail than in a proxy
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
        typical = np.median(coefficients[:count][steady.window.counted], axis=0)
        known = coefficients[samples.indices]
        refined = refine(samples, known, initial, noise, light, job)
        proxy_basis, noise = refined.basis, refined.noise
        basis = _lift_pictures(samples, pictures, known, refined, job)

    held = _held(coefficients[:count], proxy_basis)
    noise = with_wobble(noise, combined(typical, proxy_basis))
    canvas = Canvas(camera, held, proxy_basis, noise, solution, samples.boost)
    return Model(format, canvas, typical, basis)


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
    proxies, hidden = evenly_lit(samples, job)
    if not given:
        return settled(initialize(proxies, hidden, job), proxies, hidden, job)
    camera, proxy = samples.camera, proxy_of(given, proxy_shape(given.format))
    initial = camera.to_canvas(proxy * samples.boost, camera.typical)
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
    light = measure_light(samples.thumbnails, initial, unseen, samples.boost)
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
    refined: Refined,
    job: Job,
) -> tuple[PlaneBasis, ...]:
    basis, format = [], pictures[0].format
    to_stored = np.linalg.pinv(to_proxy_colours(format)) / samples.boost
    for channel, zero in enumerate(format.black):
        prior = np.einsum("c,kcyx->kyx", to_stored[channel], refined.prior)
        planes = [picture.planes[channel] for picture in pictures]
        planes = each(job, samples.camera.to_canvas, planes, samples.indices)
        images = lift(planes, zero, coefficients, refined.visible, prior, job)
        del planes  # for photos, each of the two is hundreds of megabytes
        basis.append(PlaneBasis.of(images, zero, format.dtype))
        del images
    return tuple(basis)
