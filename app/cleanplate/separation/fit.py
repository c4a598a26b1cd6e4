"""From a scanned window to its model: seed, solve, lift."""

from collections.abc import Sequence

import numpy as np

from cleanplate.job import Job
from cleanplate.picture import Picture
from cleanplate.separation.activity import moving_cells
from cleanplate.separation.basis import PlaneBasis, combined
from cleanplate.separation.lift import lift
from cleanplate.separation.light import Light, measure_light
from cleanplate.separation.measures import with_wobble
from cleanplate.separation.model import Model
from cleanplate.separation.refine import refine
from cleanplate.separation.samples import Samples, samples_of
from cleanplate.separation.scaling import plane_zeros, resized_view, view_of, view_shape
from cleanplate.separation.scan import Window
from cleanplate.separation.seed import commonest, find_seed, settled
from cleanplate.separation.solve import Solution, matrix_of, solve, with_tint
from cleanplate.separation.threads import each
from cleanplate.settings import Settings
from rpca_core.parallel import serial_blas


@serial_blas()
def fit(
    window: Window, settings: Settings, job: Job, guests: Sequence[Picture], given: Picture | None
) -> Model:
    """`given` is the empty scene if the user has it; only its brightness is then adapted."""
    job.report("Finding the background", 0)
    samples = samples_of(window, guests, job)
    canvas, format = samples.canvas, samples.pictures[0].format
    seed, noise = _seed(samples, given, job)

    job.report("Following the light", 0.35)
    light, solution, moving = _solve(samples, seed, noise, settings.rank, job)

    job.report("Drawing the background at full size", 0.5)
    if given:
        coefficients, typical = light.gain[:, None], np.ones(1, np.float32)
        view_basis = seed[None]
        basis = tuple(
            PlaneBasis(
                canvas.steadied(plane - np.float32(zero), canvas.typical)[None], zero, format.bits
            )
            for plane, zero in zip(given.planes, plane_zeros(format), strict=True)
        )
    else:
        coefficients = with_tint(solution.coefficients, light.tint)
        typical = np.median(coefficients[: len(window)], axis=0)
        known = coefficients[samples.indices]
        refined = refine(samples, known, seed, noise, light, job)
        view_basis, noise = refined.basis, refined.noise
        basis = _lift_pictures(samples, known, refined.visible, job)

    return Model(
        format,
        canvas,
        coefficients[: len(window)],
        typical,
        basis,
        view_basis,
        with_wobble(noise, combined(typical, view_basis)),
        solution,
        moving,
    )


def _seed(samples: Samples, given: Picture | None, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """A first guess at the empty scene and its noise, with the changes of light taken out."""
    # Burnt-out highlights cannot be dimmed back, so use better exposed samples if there are enough.
    burnt = (samples.views[:, 0, ::4, ::4] > 240).mean(axis=(1, 2))
    usable = np.flatnonzero(burnt <= np.quantile(burnt, 0.25) + 0.05)
    thumbnails = [samples.thumbnails[i].astype(np.float32) for i in samples.indices[usable]]
    views = [samples.views[i] for i in usable]
    with measure_light(thumbnails, commonest(thumbnails, job)).undone(views):
        if not given:
            return settled(find_seed(views, job), views, job)
        canvas = samples.canvas
        seed = canvas.steadied(view_of(given, view_shape(given.format)), canvas.typical)
        return seed, settled(seed, views, job)[1]


def _solve(
    samples: Samples, seed: np.ndarray, noise: np.ndarray, rank: int | None, job: Job
) -> tuple[Light, Solution, np.ndarray]:
    """Each frame's light, the robust PCA of the thumbnails, and where they move."""
    thumbnails = samples.thumbnails
    size = thumbnails[0].shape[1:]
    seed, noise = resized_view(seed, size), resized_view(noise, size) / 2
    light = measure_light(thumbnails, seed)
    solution = solve(matrix_of(thumbnails, samples.canvas, seed, noise, light), size, rank, job)

    residuals = np.empty((samples.frame_count, *size), np.float32)
    for index, residual in enumerate(residuals):
        low_rank = combined(solution.coefficients[index], solution.images)
        np.subtract(thumbnails[index][0], low_rank, out=residual)
    return light, solution, moving_cells(residuals, seed[0])


def _lift_pictures(
    samples: Samples, coefficients: np.ndarray, visible: np.ndarray, job: Job
) -> tuple[PlaneBasis, ...]:
    basis, format = [], samples.pictures[0].format
    for channel, zero in enumerate(plane_zeros(format)):
        planes = [picture.planes[channel] for picture in samples.pictures]
        planes = each(job, samples.canvas.steadied, planes, samples.indices)
        basis.append(PlaneBasis(lift(planes, zero, coefficients, visible, job), zero, format.bits))
    return tuple(basis)
