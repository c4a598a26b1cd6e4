"""Evening out the light of overlapping pictures."""

import cv2
import numpy as np

from cleanplate.separation.registration.poses import mapped, mutual_overlaps

SWATCH = (48, 48)  # cells: the size at which light is compared
_BLACK_LIFT = 0.02  # of white, so that the dark has no wild ratios
_SMOOTHING = 3.0  # cells
_ANCHORING = 0.05  # of a whole overlap's weight, so that small errors do not add up along a pan
_CELLS = (np.indices(SWATCH)[::-1].reshape(2, -1).T + 0.5) / SWATCH[::-1]


def centrality(places: np.ndarray) -> np.ndarray:
    """1 in the middle of a picture, falling to 0 at its edges and beyond."""
    tents = np.maximum(1 - np.abs(2 * places - 1), 0)
    return tents[..., 0] * tents[..., 1]


def gain_fields(cameras: np.ndarray, swatches: np.ndarray) -> np.ndarray:
    """For each swatch (cells x cells x channels, white at 1), the smooth gains that even it out.

    One gain for each picture and channel undoes its exposure. What then remains, such as a lens's
    dark corners, is spread over the overlaps.
    """
    count = len(cameras)
    logs = np.log(swatches + _BLACK_LIFT).reshape(count, *SWATCH, -1)
    overlaps = mutual_overlaps(cameras)
    pairs = [(i, j) for i, j in np.argwhere(overlaps > 0) if i != j]
    normal, sums = _ANCHORING * np.eye(count), np.zeros((count, logs.shape[-1]))
    for one, other in pairs:
        excess, weights = _compared(cameras, logs, one, other)
        if weights.any():
            both, signs = [one, other], np.array([[1], [-1]])
            normal[np.ix_(both, both)] += overlaps[one, other] * signs * signs.T
            sums[both] += overlaps[one, other] * signs * np.median(excess[weights > 0], axis=0)
    gains = np.linalg.solve(normal, sums)[:, None, None]
    logs += gains
    remains = np.zeros_like(logs)
    totals = np.tile(centrality(_CELLS).reshape(SWATCH), (count, 1, 1))
    for one, other in pairs:
        excess, weights = _compared(cameras, logs, one, other)
        remains[one] += excess * weights[..., None]
        totals[one] += weights
    smooth = [cv2.GaussianBlur(field, (0, 0), _SMOOTHING) for field in remains / totals[..., None]]
    return np.exp(gains + np.reshape(smooth, logs.shape)).astype(np.float32).reshape(swatches.shape)


def _compared(
    cameras: np.ndarray, logs: np.ndarray, one: int, other: int
) -> tuple[np.ndarray, np.ndarray]:
    """In each cell of one swatch: how much brighter the other is, and its centrality there."""
    places = mapped(np.linalg.solve(cameras[other], cameras[one]), _CELLS).reshape(*SWATCH, 2)
    x, y = cv2.split((np.clip(places, 0, 1) * SWATCH[::-1] - 0.5).astype(np.float32))
    seen = cv2.remap(logs[other], x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return seen.reshape(logs[one].shape) - logs[one], centrality(places)
