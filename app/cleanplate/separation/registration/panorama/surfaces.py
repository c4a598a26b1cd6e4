"""What a panorama is drawn on: a plane for a narrow pan, a cylinder for a wide one.

A *camera* maps a place in its picture, from 0 to 1 across, to a ray.
"""

from dataclasses import dataclass

import numpy as np

from cleanplate.separation.registration.poses import CORNERS, mapped, normalised, to_centred

_LONGEST_SIDE = 16_384  # pixels
_MOST_PIXELS = 40_000_000
_MOST_STRETCH = 1.6  # of the rays' depths within a picture; more looks wrong on a plane
_STEEPEST = np.radians(80)  # above or below the horizon
_OUTLINE = np.indices((17, 17)).reshape(2, -1).T / 16
_WIDEST_GAP = 0.25  # of a picture's width; a circle with no wider gap between outlines is closed


@dataclass(frozen=True)
class Surface:
    """The cylinder's heights are Mercator's, which keeps shapes far above and below the horizon."""

    is_cylinder: bool
    corner: np.ndarray  # (x, y) on the plane at depth 1, or (longitude, height)
    scale: float  # pixels for one of those units
    shape: tuple[int, int]

    def rays(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Rows x columns x 3, through those pixels."""
        x = self.corner[0] + (columns + 0.5) / self.scale
        y = self.corner[1] + (rows[:, None] + 0.5) / self.scale
        parts = (np.sin(x), np.sinh(y), np.cos(x)) if self.is_cylinder else (x, y, np.ones(1))
        return np.dstack(np.broadcast_arrays(*(part.astype(np.float32) for part in parts)))


def flat_cameras(poses: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """Cameras onto the plane of the middle picture, unless that would stretch the others."""
    centring = to_centred(shape)
    options = [np.linalg.solve(pose, poses) for pose in poses]
    stretches = [_stretch(option) for option in options]
    if min(stretches) > _MOST_STRETCH:
        return None
    cameras = centring @ options[np.argmin(stretches)]
    left, right = np.moveaxis(mapped(cameras, np.array([[0, 0.5], [1, 0.5]])) @ (1, 1j), 1, 0)
    roll = np.angle(np.sum((right - left) / np.abs(right - left)))
    cosine, sine = np.cos(roll), np.sin(roll)
    return normalised(np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]) @ cameras)


def surface_for(cameras: np.ndarray, shape: tuple[int, ...], *, is_cylinder: bool) -> Surface:
    """One that holds all the pictures, at their usual resolution if it can."""
    scale = float(np.median(resolutions(cameras, shape, is_cylinder=is_cylinder)))
    points = _projected(cameras, _OUTLINE, is_cylinder).reshape(-1, 2)
    low, high = points.min(axis=0), points.max(axis=0)
    if is_cylinder:
        longitudes = np.sort(points[:, 0])
        gaps = np.diff(longitudes, prepend=longitudes[-1] - 2 * np.pi)
        is_closed = gaps.max() * scale < _WIDEST_GAP * shape[1]
        low[0] = -np.pi if is_closed else longitudes[gaps.argmax()]
        high[0] = low[0] + 2 * np.pi - (0 if is_closed else gaps.max())
    size = high - low
    scale = min(scale, _LONGEST_SIDE / size.max(), np.sqrt(_MOST_PIXELS / size.prod()))
    width = max(1, int(size[0] * scale))
    scale = width / size[0]  # so that a full turn's ends meet
    return Surface(
        is_cylinder, low, scale, (int(np.clip(size[1] * scale, 1, _LONGEST_SIDE)), width)
    )


def resolutions(cameras: np.ndarray, shape: tuple[int, ...], *, is_cylinder: bool) -> np.ndarray:
    """Each picture's pixels for one unit of the surface, at its middle."""
    ends = _projected(cameras, np.array([[0.5, 0.5], [0.5, 0.5 + 1 / shape[0]]]), is_cylinder)
    across, down = (ends[:, 1] - ends[:, 0]).T
    return 1 / np.hypot(np.sin(across), down)  # the sine ignores a full turn


def _stretch(poses: np.ndarray) -> float:
    depths = CORNERS @ poses[:, 2, :2].T + poses[:, 2, 2]
    return float((depths.max(axis=0) / depths.min(axis=0)).max()) if depths.min() > 0 else np.inf


def _projected(cameras: np.ndarray, places: np.ndarray, is_cylinder: bool) -> np.ndarray:
    if not is_cylinder:
        return mapped(cameras, places)
    x, y, z = np.moveaxis(cameras @ np.column_stack([places, np.ones(len(places))]).T, 1, 0)
    latitudes = np.clip(np.arctan2(y, np.hypot(x, z)), -_STEEPEST, _STEEPEST)
    return np.dstack([np.arctan2(x, z), np.arcsinh(np.tan(latitudes))])
