"""Telling light from objects: light keeps the scene's texture, an object replaces it."""

from dataclasses import dataclass

import numpy as np

_BLOCK = 4
_DARK = 8  # keeps ratios of near-black pixels tame


@dataclass(frozen=True)
class Light:
    """Per frame: its brightness over the reference's, and how unevenly that changed."""

    gain: np.ndarray
    unevenness: np.ndarray


def measure_light(frames: np.ndarray, reference: np.ndarray) -> Light:
    """Compare small grey frames with a reference, in the blocks where they show the same thing."""
    level, texture = _blocks(frames)
    reference_level, reference_texture = _blocks(reference[None])
    energy = np.einsum("tbk,tbk->tb", texture, texture)
    reference_energy = np.square(reference_texture).sum(axis=2)
    shared = np.einsum("tbk,bk->tb", texture, reference_texture[0])
    flat = 0.002  # energy below which a block says little
    likeness = np.clip((2 * shared + flat) / (energy + reference_energy + flat), 0, 1)
    weights = likeness**8 * (0.05 + reference_energy / (reference_energy + 10 * flat)) + 1e-9
    change = np.log(level / reference_level)
    typical = _weighted_quantile(change, weights, 0.5)
    unevenness = _weighted_quantile(np.abs(change - typical[:, None]), weights, 0.5)
    # A frame that is almost wholly covered says nothing about the light.
    seen = weights.sum(axis=1) > 0.1 * np.percentile(weights.sum(axis=1), 90)
    order = np.arange(len(frames))
    gain = np.exp(np.interp(order, order[seen], typical[seen]))
    unevenness = np.interp(order, order[seen], unevenness[seen])
    return Light(gain.astype(np.float32), unevenness.astype(np.float32))


def unexplained(
    view: np.ndarray, reference: np.ndarray, noise: np.ndarray, gain: float, unevenness: float
) -> np.ndarray:
    """Where a view differs from the reference by more than noise and the light allow."""
    lit = gain * reference
    slack = 6 * unevenness * (lit[0] + _DARK)
    # Sky and lamps do not follow the light: anything from no change to the whole gain will do.
    excess = np.abs(view[0] - (lit[0] + reference[0]) / 2) - abs(gain - 1) * reference[0] / 2
    brightness = excess > 6 + 3.5 * noise[0] + slack
    colour = np.maximum(np.abs(view[1] - lit[1]), np.abs(view[2] - lit[2]))
    colour = colour > 4 + 3.5 * noise[1] + slack / 4 + abs(gain - 1) * 20
    return (brightness | colour).view(np.uint8)


def _blocks(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each block's mean, and its pixels relative to that mean."""
    count, rows, columns = len(frames), frames.shape[1] // _BLOCK, frames.shape[2] // _BLOCK
    blocks = frames[:, : rows * _BLOCK, : columns * _BLOCK].reshape(
        count, rows, _BLOCK, columns, _BLOCK
    )
    blocks = np.maximum(blocks.swapaxes(2, 3).reshape(count, -1, _BLOCK**2), 0) + np.float32(1)
    level = np.einsum("tbk->tb", blocks) / _BLOCK**2
    blocks -= level[..., None]
    blocks /= level[..., None] + _DARK
    return level, blocks


def _weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> np.ndarray:
    return np.quantile(values, share, axis=1, weights=weights, method="inverted_cdf")
