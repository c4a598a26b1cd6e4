"""Following the camera's shake.

A *pose* is a 3 x 3 affine map between pictures, in coordinates that run from 0 to 1 across each,
so that one pose serves every plane at every size.
"""

import cv2
import numpy as np

from cleanplate.core.picture import Shape

STILL = np.eye(3)
_CORNERS = np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]], float)
_GRID = 12  # one landmark a cell, so that no single subject or caption holds many
_FEWEST_LANDMARKS = 20
_UNNOTICED = 0.15  # pixels of a proxy
_STEADY_SHARE = 0.2  # this many landmarks in place mean a still camera, whatever the rest do
_AGREEING_SHARE = 0.4
_FADING_SHARE = 0.55
_HOME_SHARE = 0.12
_PATIENCE = 12  # frames without agreement before new landmarks are chosen


def travel(pose: np.ndarray) -> float:
    """How far the pose moves the picture's corners, as a share of its size."""
    return float(np.abs(pose @ _CORNERS - _CORNERS).max())


def bounds(poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest (x, y) that any of the posed pictures covers."""
    corners = (poses @ _CORNERS)[:, :2]
    return corners.min(axis=(0, 2)), corners.max(axis=(0, 2))


def warped(
    plane: np.ndarray, pose: np.ndarray, shape: Shape, *, outside: float | None = None
) -> np.ndarray:
    """A plane or a proxy moved by `pose` into `shape`; its edge is repeated by default."""
    matrix = (_to_pixels(shape) @ pose @ np.linalg.inv(_to_pixels(plane.shape[-2:])))[:2]
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    moved = np.empty((*plane.shape[:-2], *shape), plane.dtype)
    for one, out in zip(
        plane.reshape(-1, *plane.shape[-2:]), moved.reshape(-1, *shape), strict=True
    ):
        cv2.warpAffine(
            one, matrix, shape[::-1], out, borderMode=border, borderValue=(outside or 0,)
        )
    return moved


def _to_pixels(shape: tuple[int, ...]) -> np.ndarray:
    return np.array([[shape[1], 0, -0.5], [0, shape[0], -0.5], [0, 0, 1]])


class _Patches:
    """What a picture shows at some places: a quick way to tell that it has not moved."""

    def __init__(self, brightness: np.ndarray, places: np.ndarray, reach: int) -> None:
        height, width = brightness.shape
        x, y = np.clip(places.round(), reach, (width - reach - 1, height - reach - 1)).astype(int).T
        steps = np.arange(-reach, reach + 1)
        self._pixels = (y * width + x)[:, None] + np.add.outer(steps * width, steps).ravel()
        self._patches = self._read(brightness)

    def likeness(self, brightness: np.ndarray) -> np.ndarray:
        """Up to 1 for each place that another picture shows unchanged."""
        return (self._read(brightness) * self._patches).sum(axis=1)

    def _read(self, brightness: np.ndarray) -> np.ndarray:
        patches = brightness.take(self._pixels)
        patches -= patches.mean(axis=1, keepdims=True)
        return patches / np.sqrt(np.square(patches).sum(axis=1, keepdims=True) + 1)


def _share(landmarks: np.ndarray) -> float:
    return float(landmarks.mean()) if len(landmarks) >= _FEWEST_LANDMARKS else 0


class Odometry:
    """Gives each frame's pose in the first frame, from landmarks of a key frame."""

    def __init__(self, brightness: np.ndarray) -> None:
        self.pose = STILL
        self._choose_key(brightness)
        self._first = self._key
        self._home = _Patches(brightness, self._key.landmarks, reach=4)

    def _choose_key(self, brightness: np.ndarray) -> None:
        self._key = _Key(brightness, self.pose)
        self._misses = 0
        self._latest = _Patches(brightness, self._key.landmarks, reach=2)

    def _renew_key(self, brightness: np.ndarray) -> None:
        """Errors add up from key to key, so the first has the last word while it is in view."""
        if self._key is not self._first:
            pose, agreement = self._first.locate(brightness, self.pose)
            if agreement >= _AGREEING_SHARE:
                self.pose = pose
        self._choose_key(brightness)

    def follow(self, brightness: np.ndarray) -> np.ndarray:
        if _share(self._latest.likeness(brightness) > 0.99) > 0.4:
            return self.pose
        pose, agreement = self._key.locate(brightness, self.pose)
        if agreement < _AGREEING_SHARE:
            self._misses += 1
            if self._misses > _PATIENCE:
                self._renew_key(brightness)
            return self.pose
        self._misses = 0
        self.pose = pose
        if travel(pose) > 0.03 and self._stayed_home(brightness):
            self.pose = STILL  # part of the scene never moved: it was water that was followed
            self._choose_key(brightness)
        elif travel(np.linalg.inv(self._key.pose) @ pose) > 0.08 or agreement < _FADING_SHARE:
            self._renew_key(brightness)
        else:
            self._latest = _Patches(brightness, self._key.places(pose), reach=2)
        return self.pose

    def _stayed_home(self, brightness: np.ndarray) -> bool:
        """Whether part of the first frame fits in place, and better than the pose has it.

        A line that the camera moves along fits in place too, but the pose fits it as well.
        """
        likeness = self._home.likeness(brightness)
        in_place = likeness > 0.7
        if _share(in_place) <= _HOME_SHARE:
            return False
        if_moved = self._home.likeness(warped(brightness, self.pose, brightness.shape))
        return _share(in_place & (likeness > if_moved)) > _HOME_SHARE


class _Key:
    """A frame of known pose, whose landmarks are looked for in others."""

    def __init__(self, brightness: np.ndarray, pose: np.ndarray) -> None:
        self.pose = pose
        self._texture = _texture(brightness)
        self._pixels = _to_pixels(brightness.shape)
        self.landmarks = _landmarks(self._texture)

    def places(self, pose: np.ndarray) -> np.ndarray:
        """Where a frame in that pose shows the landmarks."""
        motion = self._pixels @ np.linalg.inv(pose) @ self.pose @ np.linalg.inv(self._pixels)
        return (self.landmarks @ motion[:2, :2].T + motion[:2, 2]).astype(np.float32)

    def locate(self, brightness: np.ndarray, guess: np.ndarray) -> tuple[np.ndarray, float]:
        """Another frame's pose, and the share of the landmarks that agree on it."""
        if len(self.landmarks) < _FEWEST_LANDMARKS:
            return guess, 0
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            self._texture,
            _texture(brightness),
            self.landmarks,
            self.places(guess),
            winSize=(16, 16),
            maxLevel=3,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        tracked = tracked.ravel() == 1
        moved = np.linalg.norm(found - self.landmarks, axis=1)
        if np.mean(tracked & (moved < _UNNOTICED)) > _STEADY_SHARE:
            return self.pose, 1
        if tracked.sum() < _FEWEST_LANDMARKS:
            return guess, 0
        affine, agreeing = cv2.estimateAffine2D(
            self.landmarks[tracked], found[tracked], ransacReprojThreshold=0.7, maxIters=100
        )
        if affine is None:
            return guess, 0
        # Agreement within one part of the picture is a subject, not the camera.
        spread = self.landmarks[tracked][agreeing.ravel() == 1].std(axis=0)
        if np.any(spread < 0.15 * np.array(brightness.shape[::-1])):
            return guess, 0
        step = np.linalg.inv(np.vstack([affine, [0, 0, 1]]) @ self._pixels) @ self._pixels
        return self.pose @ step, agreeing.sum() / len(self.landmarks)


def _texture(brightness: np.ndarray) -> np.ndarray:
    """The picture divided by its local mean, which a change of light leaves alone."""
    local = cv2.blur(brightness, (25, 25))
    return cv2.divide(brightness + 16, local + 16, scale=128, dtype=cv2.CV_8U)


def _landmarks(texture: np.ndarray) -> np.ndarray:
    """The (x, y) of each grid cell's best corner, where it has one."""
    rows, columns = (side // _GRID for side in texture.shape)
    if min(rows, columns) < 3:
        return np.empty((0, 2), np.float32)
    strength = cv2.cornerMinEigenVal(cv2.blur(texture.astype(np.float32), (3, 3)), 5)
    grid = strength[: rows * _GRID, : columns * _GRID].reshape(_GRID, rows, _GRID, columns)
    cells = grid.swapaxes(1, 2).reshape(_GRID**2, -1)
    cell_y, cell_x = np.divmod(np.arange(_GRID**2), _GRID)
    y, x = np.divmod(cells.argmax(axis=1), columns)
    points = np.column_stack([cell_x * columns + x, cell_y * rows + y])
    return points[cells.max(axis=1) > 4].astype(np.float32)
