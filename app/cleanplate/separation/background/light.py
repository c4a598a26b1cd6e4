"""Telling light from objects: light keeps the scene's texture, an object replaces it.

A frame's light is a function from a reference's colours to its own: a tone curve and a colour
matrix that vary evenly across the picture, times a smooth gain. That holds a change of exposure or
of white balance, a lamp at one side, and a switch to infrared.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import cv2
import numpy as np

import rpca_core
from cleanplate.core.kernels import kernel
from cleanplate.separation.measures import BRIGHTER, COLOUR, DARK

f32 = np.float32

_BLOCK = 4  # pixels of a thumbnail
_FLAT = 0.002  # relative texture energy below which a block says little
_REACH = 0.08  # of the picture: light varies no faster than this, a subject's shadow does
_RICH = 10 * _FLAT  # the same, at which a block counts as half textured
_PLAIN_WEIGHT = 0.05  # of a block with no texture, against 1 more for a textured one
_LIKENESS_POWER = 8  # so that only blocks that match closely count
_LEAST_TRUST = 0.02  # of the blocks around; with less, the local gain is 1
_LEAST_SUPPORT, _USUAL_PERCENTILE = 0.1, 90  # a frame is covered below this share of the usual
_FRAMES_AT_ONCE = 64
_TERMS = 11
_MID_GREY = f32(128)
_RIDGE = 100  # squared grey levels: pulls the function towards a plain gain
_ROUNDS = 3  # of reweighting
# What light does not explain is past a floor plus so many deviations of the noise and the misfit.
_FLOORS = f32(6), f32(4)  # grey levels of brightness and of colour
_DEVIATIONS = f32(3.5)
_NEAR_WHITE, _CLIPPED = 220, f32(24)  # grey levels; no smooth function follows clipping
_LEEWAY = f32(0.15)  # share of a change of light by which the function may be off in places


@dataclass(frozen=True)
class Light:
    """How each frame is lit, compared with a reference."""

    gain: np.ndarray  # overall brightness, as a factor
    weights: np.ndarray  # frames x 3 x terms
    local_gain: np.ndarray  # frames x rows x columns
    misfit: np.ndarray  # frames x 3: the usual error, in grey levels
    spread: np.ndarray  # terms x terms: from weights to root-mean-square grey levels
    boost: float  # of the pictures that were compared

    def relit(self, index: int, reference: np.ndarray) -> np.ndarray:
        """A proxy of the reference in the light of one frame."""
        gain = cv2.resize(self.local_gain[index], reference.shape[:0:-1])
        return _relit(reference, self.weights[index], gain)

    @property
    def tint(self) -> np.ndarray:
        """For each frame, numbers in grey levels that change as its colours do."""
        return (self.weights[:, 1:] @ self.spread).reshape(len(self.gain), -1)

    def unexplained(
        self, index: int, proxy: np.ndarray, reference: np.ndarray, noise: np.ndarray
    ) -> np.ndarray:
        """1 where a frame's proxy differs from the reference by more than noise and light allow."""
        lit = self.relit(index, reference)
        return _unexplained(
            proxy, reference, lit, noise, self.misfit[index], f32(_NEAR_WHITE * self.boost)
        )


@kernel
def _relit(reference: np.ndarray, weights: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The terms: a constant, brightness squared, and each channel alone, times x and times y."""
    _, height, width = reference.shape
    lit = np.empty((len(weights), height, width), np.float32)
    across = (np.arange(width).astype(np.float32) + f32(0.5)) / f32(width) - f32(0.5)
    for out in range(len(weights)):
        w = weights[out]
        for y in range(height):
            down = f32((y + 0.5) / height - 0.5)
            w2, w3, w4 = w[2] + w[8] * down, w[3] + w[9] * down, w[4] + w[10] * down
            for x in range(width):
                grey, blue, red = reference[0, y, x], reference[1, y, x], reference[2, y, x]
                value = w[0] * _MID_GREY + w[1] * grey * grey / _MID_GREY
                value += w2 * grey + w3 * blue + w4 * red
                value += (w[5] * grey + w[6] * blue + w[7] * red) * across[x]
                lit[out, y, x] = value * gain[y, x]
    return lit


@kernel
def _unexplained(
    proxy: np.ndarray,
    reference: np.ndarray,
    lit: np.ndarray,
    noise: np.ndarray,
    misfit: np.ndarray,
    white: np.float32,
) -> np.ndarray:
    _, height, width = proxy.shape
    mask = np.zeros((height, width), np.uint8)
    for channel in range(3):
        floor, kind = _FLOORS[min(channel, 1)], COLOUR if channel else BRIGHTER
        for y in range(height):
            for x in range(width):
                allowed = floor + _DEVIATIONS * max(noise[kind, y, x], misfit[channel])
                allowed += _LEEWAY * abs(lit[channel, y, x] - reference[channel, y, x])
                if min(proxy[0, y, x], lit[0, y, x]) > white:
                    continue
                if max(proxy[0, y, x], lit[0, y, x]) > white:
                    allowed += _CLIPPED
                mask[y, x] |= abs(proxy[channel, y, x] - lit[channel, y, x]) > allowed
    return mask


def measure_light(
    thumbnails: Sequence[np.ndarray],
    reference: np.ndarray,
    hidden: np.ndarray | None = None,
    boost: float = 1,
) -> Light:
    """Compare thumbnails with a reference, in the blocks where they show the same thing."""
    level, energy, _ = _compare(reference[None], reference)
    textured = energy / (energy + _RICH)
    terms = _relit(reference, np.eye(_TERMS, dtype=f32), np.ones_like(reference[0]))
    design = _sparsely(terms).T.copy()
    found = []
    for indices in batched(range(len(thumbnails)), _FRAMES_AT_ONCE, strict=False):
        frames = np.array([thumbnails[index] for index in indices], f32)
        levels, _, likeness = _compare(frames, reference)
        if hidden is not None:
            likeness *= _block_means(hidden[list(indices)].view(np.uint8) * np.uint8(255)) == 0
        likeness **= _LIKENESS_POWER
        trust = likeness * (_PLAIN_WEIGHT + textured) + np.finfo(f32).tiny
        gain = _weighted_median(levels / level, trust)
        trust_at = _sparsely(trust.repeat(_BLOCK, axis=1).repeat(_BLOCK, axis=2))
        weights, misfit = _regression(design, _sparsely(frames), gain, trust_at)
        lit = np.einsum("ft,tyx->fyx", weights[:, 0], _block_means(terms))
        # Plain blocks match anything plain, so only textured ones may bend the gain locally.
        likeness *= textured
        excess = _blurred(likeness * np.log(levels / (np.maximum(lit, 0) + 1)))
        local_gain = np.exp(excess / (_blurred(likeness) + _LEAST_TRUST))
        found.append((trust.sum(axis=(1, 2)), local_gain, gain, weights, misfit))
    support, local_gain, *overall = map(np.concatenate, zip(*found, strict=True))
    # A frame that is almost wholly covered takes its light from the nearest that is not.
    seen = np.flatnonzero(support > _LEAST_SUPPORT * np.percentile(support, _USUAL_PERCENTILE))
    nearest = seen[np.searchsorted((seen[:-1] + seen[1:]) / 2, np.arange(len(support)))]
    gain, weights, misfit = (values[nearest] for values in overall)
    spread = np.linalg.qr(design / np.sqrt(len(design)), "r").T
    return Light(gain, weights, local_gain[nearest].astype(f32), misfit, spread, boost)


def _regression(
    design: np.ndarray, frames: np.ndarray, gain: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's weights and misfit. Pixels that fit badly lose their say round by round."""
    plain = (gain[:, None, None] * np.eye(3, _TERMS, 2)).astype(f32)
    rest = frames - plain @ design.T
    targets, errors, say = rest.reshape(-1, len(design)).T.copy(), np.abs(rest), trust
    for _ in range(_ROUNDS):
        size = errors.sum(axis=1)
        usual = (np.vecdot(size, say) / say.sum(axis=1))[:, None]
        say = trust / (1 + np.square(size / (usual + 1))) ** 2 + np.finfo(f32).tiny
        change = rpca_core.weighted_least_squares(
            design, targets, say.repeat(3, axis=0).T, ridge=_RIDGE
        ).T.reshape(plain.shape)
        errors = np.abs(rest - change @ design.T)
    return plain + change, np.vecdot(errors, say[:, None]) / say.sum(axis=1, keepdims=True)


def _sparsely(images: np.ndarray) -> np.ndarray:
    """Every fourth pixel of the whole blocks, in a row."""
    rows, columns = (side // _BLOCK * _BLOCK for side in images.shape[-2:])
    return images[..., :rows:2, :columns:2].reshape(*images.shape[:-2], -1)


def _compare(thumbnails: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, ...]:
    """Per block: brightness, texture energy, and likeness to the reference's texture."""
    level = np.maximum(_block_means(thumbnails[:, 0]), 0) + 1
    texture, known = _texture(thumbnails[:, 0]), _texture(reference[:1])
    energy, known_energy, shared = (
        _BLOCK**2 * _block_means(product) for product in (texture**2, known**2, texture * known)
    )
    likeness = np.clip((2 * shared + _FLAT) / (energy + known_energy + _FLAT), 0, 1)
    return level, energy, likeness


def _texture(frames: np.ndarray) -> np.ndarray:
    """Each pixel relative to its block's mean, which a change of light leaves alone."""
    means = _block_means(frames).repeat(_BLOCK, axis=1).repeat(_BLOCK, axis=2)
    return (frames[:, : means.shape[1], : means.shape[2]] - means) / (np.maximum(means, 0) + DARK)


def _block_means(images: np.ndarray) -> np.ndarray:
    rows, columns = (side // _BLOCK for side in images.shape[-2:])
    whole = images[..., : rows * _BLOCK, : columns * _BLOCK].reshape(-1, columns * _BLOCK)
    means = cv2.resize(whole, (columns, len(whole) // _BLOCK), interpolation=cv2.INTER_AREA)
    return means.reshape(*images.shape[:-2], rows, columns)


def _blurred(blocks: np.ndarray) -> np.ndarray:
    places = np.linspace(0, 1, blocks.shape[1], dtype=np.float32)
    bell = np.exp(-0.5 * ((places - places[:, None]) / _REACH) ** 2)
    bell /= bell.sum(axis=1, keepdims=True)
    return bell @ blocks @ bell.T


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    values, weights = values.reshape(len(values), -1), weights.reshape(len(values), -1)
    order = values.argsort(axis=1)
    running = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    frames = np.arange(len(values))
    return values[frames, order[frames, (running >= running[:, -1:] / 2).argmax(axis=1)]]
