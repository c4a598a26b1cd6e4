"""Finding where each sample shows the scene, and how noisy the scene is there."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.job import Job
from cleanplate.separation.basis import combined
from cleanplate.separation.lift import lift
from cleanplate.separation.light import Light
from cleanplate.separation.measures import Spread, with_wobble
from cleanplate.separation.morphology import grown, shrunk
from cleanplate.separation.samples import Samples
from cleanplate.separation.segment import covered
from cleanplate.separation.threads import each

_ENOUGH_FOR_STEPS = 16  # among fewer samples, one passing speck would set the noise


@dataclass(frozen=True)
class Refined:
    """All at the size of a view."""

    basis: np.ndarray
    noise: np.ndarray
    visible: np.ndarray  # samples x height x width


def refine(
    samples: Samples,
    coefficients: np.ndarray,
    seed: np.ndarray,
    seed_noise: np.ndarray,
    light: Light,
    job: Job,
) -> Refined:
    """Lift without what differs from the seed, then again without what differs from that lift."""
    views = samples.views
    uncovered = np.stack([samples.canvas.uncovered(i, views.shape) for i in samples.indices])
    gains = light.gain[samples.indices]
    speck_noise = 2 * with_wobble(seed_noise, seed)

    def suspects(index: int, view: np.ndarray) -> np.ndarray:
        broad = cv2.medianBlur(light.unexplained(index, view, seed, seed_noise), 5)
        return broad | light.unexplained(index, view, seed, speck_noise)

    def lift_without(hidden: list[np.ndarray]) -> Refined:
        visible = np.stack([grown(mask, 2) == 0 for mask in hidden])
        visible &= ~uncovered
        _show_unseen(visible, uncovered, views, gains, seed)
        basis = np.stack([lift(views[:, c], 0, coefficients, visible, job) for c in range(3)], 1)
        free = np.stack([_clear_of_subjects(mask) for mask in hidden]) & ~uncovered
        return Refined(basis, _noise(views, coefficients, basis, visible, free), visible)

    first = lift_without(each(job, suspects, samples.indices, views))
    noise = with_wobble(first.noise, seed)

    def find_covered(view: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return covered(view, combined(weights, first.basis), noise)

    return lift_without(each(job, find_covered, views, coefficients))


def _show_unseen(
    visible: np.ndarray,
    uncovered: np.ndarray,
    views: np.ndarray,
    gains: np.ndarray,
    seed: np.ndarray,
) -> None:
    """Where nearly every sample is in doubt, trust those nearest to the seed."""
    enough = min(3, len(views) // 8 + 1)
    unseen = visible.sum(axis=0, dtype=np.uint8) < enough
    distance = np.abs(views[:, :, unseen] - gains[:, None, None] * seed[:, unseen]).sum(axis=1)
    distance[uncovered[:, unseen]] += 1000
    visible[:, unseen] |= distance <= np.sort(distance, axis=0)[enough - 1]


def _clear_of_subjects(hidden: np.ndarray) -> np.ndarray:
    """All but the sizeable hidden regions and their surroundings."""
    return grown(shrunk(hidden, 3), 6) == 0


def _noise(
    views: np.ndarray,
    coefficients: np.ndarray,
    basis: np.ndarray,
    visible: np.ndarray,
    free: np.ndarray,
) -> np.ndarray:
    """The spread of the visible residuals, or of their steps from sample to sample if greater.

    Leaves and ripples hide their own extremes. The steps count those, but not a speck at rest.
    """
    level, steps = Spread(views[0]), Spread(views[0])
    previous = None
    for index, (view, weights) in enumerate(zip(views, coefficients, strict=True)):
        background = combined(weights, basis)
        level.add(view, background, visible[index])
        residual = np.subtract(view, background, out=background)
        if previous is not None:
            steps.add(residual, previous, free[index] & free[index - 1])
        previous = residual
    if len(views) < _ENOUGH_FOR_STEPS:
        return level.noise()
    return np.maximum(level.noise(), steps.noise() / np.float32(np.sqrt(2)))
