"""Finding where each sample shows the scene, and how noisy the scene is there."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.threads import each
from cleanplate.separation.background.basis import combined
from cleanplate.separation.background.initialization.guess import OUT_OF_SIGHT
from cleanplate.separation.background.lift import lift
from cleanplate.separation.background.light import Light
from cleanplate.separation.background.noise import noise_of
from cleanplate.separation.background.samples import Samples
from cleanplate.separation.foreground.labelling import covered, without_light
from cleanplate.separation.measures import edge_strength, grown, with_wobble

_SPECK = 5  # pixels of a proxy; a smaller suspect must stand out more
_SPECK_NOISE = 2  # times
_MARGIN = 2  # pixels of a proxy around what is hidden
_SAMPLES_A_WITNESS, _MOST_WITNESSES = 8, 3  # for a pixel that nearly every sample has in doubt


@dataclass(frozen=True)
class Refined:
    """All at the size of a proxy."""

    basis: np.ndarray
    noise: np.ndarray
    visible: np.ndarray  # samples x height x width
    prior: np.ndarray  # the basis that the light alone would give


def refine(
    samples: Samples,
    coefficients: np.ndarray,
    initial: np.ndarray,
    initial_noise: np.ndarray,
    light: Light,
    job: Job,
) -> Refined:
    """Lift without what differs from the initialization, then without what differs from that."""
    proxies = samples.proxies
    gains = light.gain[samples.indices]
    speck_noise = _SPECK_NOISE * with_wobble(initial_noise, edge_strength(initial))
    prior = _prior(samples, coefficients, initial, light)

    def suspects(index: int, proxy: np.ndarray) -> np.ndarray:
        broad = cv2.medianBlur(light.unexplained(index, proxy, initial, initial_noise), _SPECK)
        specks = light.unexplained(index, proxy, initial, speck_noise)
        lit = light.relit(index, initial)
        # A soft patch is a cloud or a lamp, which belong to the scene, unless it is a shadow.
        return without_light(broad | specks, proxy, lit) | (specks & (proxy[0] < lit[0]))

    def lift_without(masks: list[np.ndarray]) -> tuple[Refined, np.ndarray]:
        visible = np.stack([grown(mask, _MARGIN) == 0 for mask in masks])
        visible &= ~samples.hidden
        _show_unseen(visible, samples.hidden, proxies, gains, initial)
        planes = (lift(proxies[:, c], 0, coefficients, visible, prior[:, c], job) for c in range(3))
        basis = np.stack(list(planes), axis=1)
        grain, noise = noise_of(proxies, coefficients, basis, visible)
        return Refined(basis, noise, visible, prior), grain

    first, noise = lift_without(each(job, suspects, samples.indices, proxies))

    def find_covered(proxy: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return covered(proxy, combined(weights, first.basis), noise)

    return lift_without(each(job, find_covered, proxies, coefficients))[0]


def _prior(
    samples: Samples, coefficients: np.ndarray, initial: np.ndarray, light: Light
) -> np.ndarray:
    """The basis that best gives the initialization in each sample's light."""
    prior = np.zeros((coefficients.shape[1], *initial.shape), np.float32)
    mixed = np.linalg.pinv(coefficients).astype(np.float32)
    for shares, index in zip(mixed.T, samples.indices, strict=True):
        lit = light.relit(index, initial).reshape(-1, initial.shape[2])
        for image, share in zip(prior.reshape(-1, *lit.shape), shares.tolist(), strict=True):
            cv2.scaleAdd(lit, share, image, image)
    return prior


def _show_unseen(
    visible: np.ndarray,
    hidden: np.ndarray,
    proxies: np.ndarray,
    gains: np.ndarray,
    initial: np.ndarray,
) -> None:
    """Where nearly every sample is in doubt, trust those nearest to the initialization."""
    enough = min(_MOST_WITNESSES, len(proxies) // _SAMPLES_A_WITNESS + 1)
    unseen = visible.sum(axis=0, dtype=np.uint8) < enough
    distance = np.abs(proxies[:, :, unseen] - gains[:, None, None] * initial[:, unseen]).sum(axis=1)
    distance[hidden[:, unseen]] += OUT_OF_SIGHT
    visible[:, unseen] |= distance <= np.sort(distance, axis=0)[enough - 1]
