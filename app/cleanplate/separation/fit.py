"""From a scanned window to its model: seed, solve, lift."""

from collections.abc import Sequence

import cv2
import numpy as np

from cleanplate.job import Job
from cleanplate.picture import Picture
from cleanplate.separation.activity import moving_cells
from cleanplate.separation.lift import lift
from cleanplate.separation.light import Light, measure_light, unexplained
from cleanplate.separation.measures import edge_strength, spread
from cleanplate.separation.model import Model, combined
from cleanplate.separation.samples import Samples, samples_of
from cleanplate.separation.scaling import plane_zeros, resized_view, view_of, view_shape
from cleanplate.separation.scan import Window
from cleanplate.separation.seed import commonest, find_seed, settled
from cleanplate.separation.segment import covered
from cleanplate.separation.solve import solve, without_suspects
from cleanplate.separation.threads import each
from cleanplate.settings import Settings

_REFINEMENTS = 1
_WOBBLE = 0.15  # noise along an edge, as a share of its height: no camera is perfectly still


def fit(
    window: Window, settings: Settings, job: Job, guests: Sequence[Picture], given: Picture | None
) -> Model:
    """`given` is the empty scene if the user has it; only its brightness is then adapted."""
    job.report("Finding the background", 0)
    samples = samples_of(window, guests, job)
    canvas, thumbnails, format = samples.canvas, samples.thumbnails, samples.pictures[0].format
    size = thumbnails.shape[2:]

    sampled = thumbnails[samples.indices]
    gain = measure_light(sampled[:, 0], commonest(sampled)[0]).gain
    evenly_lit = samples.views / gain[:, None, None, None]
    if given:
        seed = canvas.steadied(view_of(given, view_shape(format)), canvas.typical)
        _, noise = settled(seed, evenly_lit, job)
    else:
        seed, noise = settled(find_seed(evenly_lit, job), evenly_lit, job)
    del evenly_lit

    job.report("Following the light", 0.35)
    small_seed = resized_view(seed, size)
    light = measure_light(thumbnails[:, 0], small_seed[0])
    brightness = without_suspects(thumbnails, small_seed, resized_view(noise, size) / 2, light)
    brightness[samples.uncovered(range(len(thumbnails)), size)] = np.nan
    solution = solve(brightness, settings.rank, job)

    job.report("Drawing the background at full size", 0.5)
    if given:
        coefficients, typical = light.gain[:, None], np.ones(1, np.float32)
        view_basis = seed[None]
        basis = tuple(
            canvas.steadied(plane - np.float32(zero), canvas.typical)[None]
            for plane, zero in zip(given.planes, plane_zeros(format), strict=True)
        )
    else:
        coefficients = solution.coefficients
        typical = np.median(coefficients[: len(window)], axis=0)
        known = coefficients[samples.indices]
        view_basis, noise, visible = _lift_views(samples, known, seed, noise, light, job)
        basis = _lift_pictures(samples, known, visible, job)

    residuals = thumbnails[: len(window), 0]
    for residual, weights in zip(residuals, solution.coefficients, strict=False):
        residual -= combined(weights, solution.images)
    return Model(
        format,
        canvas,
        coefficients[: len(window)],
        typical,
        basis,
        view_basis,
        _with_wobble(noise, combined(typical, view_basis)),
        solution,
        moving_cells(residuals),
    )


def _lift_views(
    samples: Samples,
    coefficients: np.ndarray,
    seed: np.ndarray,
    noise: np.ndarray,
    light: Light,
    job: Job,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The basis and the noise at the size of a view, and where each sample shows the scene."""
    views = samples.views
    uncovered = samples.uncovered(samples.indices.tolist(), views.shape)
    gains, unevenness = light.gain[samples.indices], light.unevenness[samples.indices]

    def suspects(view: np.ndarray, gain: float, unevenness: float) -> np.ndarray:
        return cv2.medianBlur(unexplained(view, seed, noise, gain, unevenness), 5)

    hidden = each(job, suspects, views, gains, unevenness)
    for refinements_left in range(_REFINEMENTS, -1, -1):
        visible = _visible(hidden, uncovered, views, gains, seed)
        basis = np.stack([lift(views[:, c], 0, coefficients, visible, job) for c in range(3)], 1)
        backgrounds = [combined(weights, basis) for weights in coefficients]
        noise = spread(views, backgrounds, visible)
        if refinements_left:
            wobbly = _with_wobble(noise, seed)
            hidden = each(job, covered, views, backgrounds, [wobbly] * len(views))
    return basis, noise, visible


def _lift_pictures(
    samples: Samples, coefficients: np.ndarray, visible: np.ndarray, job: Job
) -> tuple[np.ndarray, ...]:
    basis = []
    for channel, zero in enumerate(plane_zeros(samples.pictures[0].format)):
        planes = [picture.planes[channel] for picture in samples.pictures]
        planes = each(job, samples.canvas.steadied, planes, samples.indices)
        basis.append(lift(planes, zero, coefficients, visible, job))
    return tuple(basis)


def _visible(
    hidden: list[np.ndarray],
    uncovered: np.ndarray,
    views: np.ndarray,
    gains: np.ndarray,
    seed: np.ndarray,
) -> np.ndarray:
    visible = np.stack([cv2.dilate(mask, None, iterations=2) == 0 for mask in hidden]) & ~uncovered
    # Where every sample is in doubt, trust those nearest to the seed.
    enough = min(3, len(views) // 8 + 1)
    unseen = visible.sum(axis=0, dtype=np.uint8) < enough
    distance = np.abs(views[:, :, unseen] - gains[:, None, None] * seed[:, unseen]).sum(axis=1)
    distance[uncovered[:, unseen]] += 1000
    visible[:, unseen] |= distance <= np.sort(distance, axis=0)[enough - 1]
    return visible


def _with_wobble(noise: np.ndarray, background: np.ndarray) -> np.ndarray:
    edges = edge_strength(background)
    return np.stack([np.hypot(noise[0], _WOBBLE * edges), noise[1]])
