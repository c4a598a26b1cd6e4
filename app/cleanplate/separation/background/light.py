"""Telling light from objects: light keeps the scene's texture, an object replaces it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import batched

import cv2
import numpy as np

from cleanplate.core.kernels import kernel

f32 = np.float32

_BLOCK = 4  # pixels of a thumbnail
_DARK = 8  # grey levels; keeps ratios of near-black pixels tame
_FLAT = 0.002  # relative texture energy below which a block says little
_REACH = 0.08  # of the picture: light varies no faster than this, a subject's shadow does
_RICH = 10 * _FLAT  # the same, at which a block counts as half textured
_PLAIN_WEIGHT = 0.05  # of a block with no texture, against 1 more for a textured one
_LIKENESS_POWER = 8  # so that only blocks that match closely count
_LEAST_TRUST = 0.02  # of the blocks around; with less, the local gain is the overall one
_LEAST_SUPPORT, _USUAL_PERCENTILE = 0.1, 90  # a frame is covered below this share of the usual
_FRAMES_AT_ONCE = 64
# What light does not explain is past a floor plus so many deviations of the noise, and more where
# the light is uneven or has changed.
_BRIGHTNESS_FLOOR, _COLOUR_FLOOR = f32(6), f32(4)  # grey levels
_DEVIATIONS = f32(3.5)
_UNEVENNESSES = f32(4)  # times the median departure of a block's gain from the frame's
_OVERSHOOT = f32(1.4)  # times half the change of light
_SLACK_IN_COLOUR, _LEEWAY_IN_COLOUR = f32(1 / 4), f32(1 / 3)  # shares of those for brightness


@dataclass(frozen=True)
class Light:
    """How each frame is lit, compared with a reference."""

    gain: np.ndarray  # overall brightness, as a factor
    local_gain: np.ndarray  # frames x rows x columns
    tint: np.ndarray  # frames x 2: the overall shift of colour
    unevenness: np.ndarray  # how much the gain varies across the picture

    def relit(self, index: int, reference: np.ndarray) -> np.ndarray:
        """A proxy of the reference in the light of one frame."""
        lit = reference * cv2.resize(self.local_gain[index], reference.shape[:0:-1])
        lit[1:] += self.tint[index, :, None, None]
        return lit

    @contextmanager
    def undone(self, proxies: Sequence[np.ndarray]) -> Iterator[None]:
        """Put the proxies in the light of the reference for a while, without copying them."""
        for proxy, gain, tint in zip(proxies, self.local_gain, self.tint, strict=True):
            proxy[1:] -= tint[:, None, None]
            proxy /= cv2.resize(gain, proxy.shape[:0:-1])
        yield
        for index, proxy in enumerate(proxies):
            proxy[:] = self.relit(index, proxy)

    def unexplained(
        self, index: int, proxy: np.ndarray, reference: np.ndarray, noise: np.ndarray
    ) -> np.ndarray:
        """1 where a frame's proxy differs from the reference by more than noise and light allow."""
        lit = self.relit(index, reference)
        return _unexplained(proxy, reference, lit, noise, self.unevenness[index])


@kernel
def _unexplained(
    proxy: np.ndarray,
    reference: np.ndarray,
    lit: np.ndarray,
    noise: np.ndarray,
    unevenness: np.float32,
) -> np.ndarray:
    _, height, width = proxy.shape
    mask = np.empty((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            known, expected = reference[0, y, x], lit[0, y, x]
            slack = _UNEVENNESSES * unevenness * (expected + f32(_DARK))
            # Sky and lamps do not follow the light: allow anything from no change to past the gain.
            leeway = abs(expected - known) / f32(2)
            excess = abs(proxy[0, y, x] - (expected + known) / f32(2)) - _OVERSHOOT * leeway
            colour = max(abs(proxy[1, y, x] - lit[1, y, x]), abs(proxy[2, y, x] - lit[2, y, x]))
            allowed = _COLOUR_FLOOR + _DEVIATIONS * noise[1, y, x]
            allowed += _SLACK_IN_COLOUR * slack + _LEEWAY_IN_COLOUR * leeway
            is_brighter_or_darker = (
                excess > _BRIGHTNESS_FLOOR + _DEVIATIONS * noise[0, y, x] + slack
            )
            mask[y, x] = is_brighter_or_darker | (colour > allowed)
    return mask


def measure_light(
    thumbnails: Sequence[np.ndarray], reference: np.ndarray, hidden: np.ndarray | None = None
) -> Light:
    """Compare thumbnails with a reference, in the blocks where they show the same thing."""
    parts = (
        np.array(part, np.float32) for part in batched(thumbnails, _FRAMES_AT_ONCE, strict=False)
    )
    level, energy, _, colour = _compare(reference[None], reference)
    textured = energy / (energy + _RICH)
    levels, _, likeness, colours = map(
        np.concatenate, zip(*(_compare(part, reference) for part in parts), strict=True)
    )
    if hidden is not None:
        likeness *= _block_means(hidden.view(np.uint8) * np.uint8(255)) == 0
    weights = likeness**_LIKENESS_POWER * (_PLAIN_WEIGHT + textured) + np.finfo(np.float32).tiny
    change = np.log(levels / level)
    typical = _weighted_median(change, weights)
    excess = change - typical[:, None, None]
    unevenness = _weighted_median(np.abs(excess), weights)
    shifts = colours - colour * (levels / level)[:, None]
    tint = [_weighted_median(shifts[:, channel], weights) for channel in range(2)]

    # A frame that is almost wholly covered takes its light from its neighbours.
    support = weights.sum(axis=(1, 2))
    seen = np.flatnonzero(support > _LEAST_SUPPORT * np.percentile(support, _USUAL_PERCENTILE))
    typical, unevenness, blue, red = (
        np.interp(np.arange(len(support)), seen, values[seen]).astype(np.float32)
        for values in (typical, unevenness, *tint)
    )
    # Plain blocks match anything plain, so only textured ones may bend the gain locally.
    trust = likeness**_LIKENESS_POWER * textured
    local = _blurred(trust * (change - typical[:, None, None])) / (_blurred(trust) + _LEAST_TRUST)
    local_gain = np.exp(typical[:, None, None] + local).astype(np.float32)
    return Light(np.exp(typical), local_gain, np.column_stack([blue, red]), unevenness)


def _compare(thumbnails: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, ...]:
    """Per block: brightness, texture energy, likeness to the reference's texture, and colour."""
    means = _block_means(thumbnails)
    level = np.maximum(means[:, 0], 0) + 1
    texture, known = _texture(thumbnails[:, 0]), _texture(reference[:1])
    energy, known_energy, shared = (
        _BLOCK**2 * _block_means(product) for product in (texture**2, known**2, texture * known)
    )
    likeness = np.clip((2 * shared + _FLAT) / (energy + known_energy + _FLAT), 0, 1)
    return level, energy, likeness, means[:, 1:]


def _texture(frames: np.ndarray) -> np.ndarray:
    """Each pixel relative to its block's mean, which a change of light leaves alone."""
    means = _block_means(frames).repeat(_BLOCK, axis=1).repeat(_BLOCK, axis=2)
    return (frames[:, : means.shape[1], : means.shape[2]] - means) / (np.maximum(means, 0) + _DARK)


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
