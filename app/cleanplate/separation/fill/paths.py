"""Following each cell of a hole through the shot, to the frames that show its place."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.separation.fill.flow_completion import SceneMotion
from cleanplate.separation.fill.patches import Cells

# Shadows, blur and what the mask missed lie next to a hole, so a later, clearer view is better.
_CLEAR = 8  # small pixels from a hole
_DETOUR = 0.5  # frames that one small pixel of clearance is worth
_UNSEEN = 1e6  # frames; the cost of a view that does not exist


@dataclass(frozen=True, eq=False)
class Sources:
    """Where each cell comes from, among the frames on one side of its own.

    If none of them shows its place, this is the one of lowest rank that hides it, perhaps its own.
    """

    frames: np.ndarray
    quads: np.ndarray  # cells x 2 x 4: x and y of its corners there, in shares of the picture
    costs: np.ndarray  # in frames

    @property
    def seen(self) -> np.ndarray:
        return self.costs < _UNSEEN


def clearance(hole: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the hole, up to `_CLEAR`."""
    distance = cv2.distanceTransform((~hole).view(np.uint8), cv2.DIST_L1, 3, dstType=cv2.CV_8U)
    return np.minimum(distance, _CLEAR)


def ranks_of(count: int) -> np.ndarray:
    """0 for the middle frame, 1 for the middle of each half, and so on.

    Any run of frames has one frame of lowest rank, so all that hide a place agree on its keyframe.
    """
    if not count:
        return np.zeros(0, np.int64)
    return np.concatenate([ranks_of(count // 2) + 1, [0], ranks_of((count - 1) // 2) + 1])


def sources_of(
    cells: Cells, frame: int, motion: SceneMotion, clearances: np.ndarray, ranks: np.ndarray
) -> tuple[Sources, Sources]:
    """The best view of each cell before this frame, and after it."""
    before, after = (
        Sources(*_follow(cells.points, cells.corners, meshes, clearances, ranks, frame, way))
        for meshes, way in ((motion.backward, -1), (motion.forward, 1))
    )
    return before, after


@kernel
def _follow(
    points: np.ndarray,
    corners: np.ndarray,
    meshes: np.ndarray,
    clearances: np.ndarray,
    ranks: np.ndarray,
    start: int,
    way: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Moves `points` frame by frame, each for as long as one of its cells may still do better."""
    count = len(corners)
    frames = np.full(count, start)
    quads = np.zeros((count, 2, 4), np.float32)
    costs = np.full(count, _UNSEEN, np.float32)
    homes = points.copy()
    needed = np.zeros(len(points), np.bool_)
    clear = np.zeros(len(points), np.uint8)
    height, width = clearances.shape[1:]
    rows, columns = meshes.shape[1:3]
    for frame in range(start + way, len(clearances) if way > 0 else -1, way):
        mesh, distance = meshes[min(frame, frame - way)], abs(frame - start)
        needed[:] = False
        for cell in range(count):
            if costs[cell] > distance:
                for corner in range(4):
                    needed[corners[cell, corner]] = True
        for node in range(len(points)):
            if not needed[node]:
                continue
            j, u = _located(points[node, 0], columns - 1)
            i, v = _located(points[node, 1], rows - 1)
            for axis in range(2):
                top = mesh[i, j, axis] + u * (mesh[i, j + 1, axis] - mesh[i, j, axis])
                low = mesh[i + 1, j, axis] + u * (mesh[i + 1, j + 1, axis] - mesh[i + 1, j, axis])
                points[node, axis] += top + v * (low - top)
            column, row = _located(points[node, 0], width)[0], _located(points[node, 1], height)[0]
            clear[node] = clearances[frame, row, column]
        for cell in range(count):
            if costs[cell] <= distance:
                continue
            a, b, c, d = corners[cell, 0], corners[cell, 1], corners[cell, 2], corners[cell, 3]
            least = min(clear[a], clear[b], clear[c], clear[d])
            cost = distance + _DETOUR * (_CLEAR - least) if least else _UNSEEN
            if cost < costs[cell] or (
                costs[cell] == _UNSEEN and ranks[frame] < ranks[frames[cell]]
            ):
                x, y = (points[a, 0] + points[d, 0]) / 2, (points[a, 1] + points[d, 1]) / 2
                # The last cells of a row or column reach over the picture's edge to begin with.
                if 0 <= x <= max(homes[d, 0], 1) and 0 <= y <= max(homes[d, 1], 1):
                    frames[cell], costs[cell] = frame, cost
                    for corner, node in enumerate((a, b, c, d)):
                        quads[cell, 0, corner] = points[node, 0]
                        quads[cell, 1, corner] = points[node, 1]
    return frames, quads, costs


@kernel
def _located(share: np.float32, parts: int) -> tuple[np.uint32, np.float32]:
    """In which of so many equal parts a share lies, or the nearest, and how far into it."""
    position = min(max(share, np.float32(0)), np.float32(1)) * np.float32(parts)
    part = np.uint32(min(position, np.float32(parts - 1)))
    return part, position - np.float32(part)
