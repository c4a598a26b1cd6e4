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
from cleanplate.separation.background.model import Model
from cleanplate.separation.background.refine import refine
from cleanplate.separation.background.samples import Samples, samples_of
from cleanplate.separation.background.solve import Solution, matrix_of, solve, with_tint
from cleanplate.separation.measures import with_wobble
from cleanplate.separation.proxy import proxy_of, proxy_shape, resized_proxy
from cleanplate.separation.shots.scan import Window
from rpca_core.parallel import serial_blas

_UNSEEN_CHANGE = 0.4  # grey levels, root mean square
_AVERAGING = 2  # times less noise in a thumbnail than in a proxy
_BURNT = 240  # grey levels
_WELL_EXPOSED = 0.25  # share of the samples that set the standard
_MORE_BURNT = 0.05  # share of the picture by which a usable sample may exceed it
_SOLVE_AT, _LIFT_AT = 0.35, 0.5  # shares of a fit's time


@serial_blas()
def fit(
    window: Window,
    settings: Settings,
    job: Job,
    distant_samples: Sequence[Picture],
    given: Picture | None,
) -> Model:
    """`given` is the empty scene if the user has it; only its brightness is then adapted."""
    job.report("Finding the background", 0)
    samples = samples_of(window, distant_samples, job)
    camera, format = samples.camera, samples.pictures[0].format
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
        typical = np.median(coefficients[: len(window)], axis=0)
        known = coefficients[samples.indices]
        refined = refine(samples, known, initial, noise, light, job)
        proxy_basis, noise = refined.basis, refined.noise
        basis = _lift_pictures(samples, known, refined.visible, job)

    return Model(
        format,
        camera,
        _held(coefficients[: len(window)], proxy_basis),
        typical,
        basis,
        proxy_basis,
        with_wobble(noise, combined(typical, proxy_basis)),
        solution,
    )


def _initialization(
    samples: Samples, given: Picture | None, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """A first guess at the empty scene and its noise, with the changes of light taken out."""
    # Burnt-out highlights cannot be dimmed back, so use better exposed samples if there are enough.
    burnt = np.array([np.mean(samples.thumbnails[i][0] > _BURNT) for i in samples.indices])
    usable = np.flatnonzero(burnt <= np.quantile(burnt, _WELL_EXPOSED) + _MORE_BURNT)
    thumbnails = [samples.thumbnails[i].astype(np.float32) for i in samples.indices[usable]]
    proxies, camera = [samples.proxies[i] for i in usable], samples.camera
    with measure_light(thumbnails, commonest(thumbnails, job)).undone(proxies):
        if not given:
            return settled(initialize(proxies, job), proxies, job)
        initial = camera.to_canvas(proxy_of(given, proxy_shape(given.format)), camera.typical)
        return initial, settled(initial, proxies, job)[1]


def _solve(
    samples: Samples, initial: np.ndarray, noise: np.ndarray, rank: int | None, job: Job
) -> tuple[Light, Solution]:
    """Each frame's light, and the robust PCA of the thumbnails."""
    size = samples.thumbnails[0].shape[1:]
    initial, noise = resized_proxy(initial, size), resized_proxy(noise, size) / _AVERAGING
    light = measure_light(samples.thumbnails, initial)
    return light, solve(matrix_of(samples, initial, noise, light), size, rank, job)


def _held(coefficients: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """While the light holds, frames share one background, which is then drawn only once."""
    levels = np.sqrt(np.square(basis).sum(axis=1).mean(axis=(1, 2)))
    held = coefficients.copy()
    for index in range(1, len(held)):
        if np.linalg.norm((held[index] - held[index - 1]) * levels) < _UNSEEN_CHANGE:
            held[index] = held[index - 1]
    return held


def _lift_pictures(
    samples: Samples, coefficients: np.ndarray, visible: np.ndarray, job: Job
) -> tuple[PlaneBasis, ...]:
    basis, format = [], samples.pictures[0].format
    for channel, zero in enumerate(format.black):
        planes = [picture.planes[channel] for picture in samples.pictures]
        planes = each(job, samples.camera.to_canvas, planes, samples.indices)
        basis.append(
            PlaneBasis.of(lift(planes, zero, coefficients, visible, job), zero, format.dtype)
        )
    return tuple(basis)
