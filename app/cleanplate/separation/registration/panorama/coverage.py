"""A few frames that show all that a shot saw."""

import numpy as np

from cleanplate.separation.registration.poses import PROBES, is_inside, mapped, travel

_STRIDE = 0.02  # of the picture's size; frames that are nearer show the same
_SMEARING_SPEED = 0.03  # of the picture's size a frame
_CORE = 0.8  # of each side. Only the core counts as shown, so that neighbours overlap
_FRESH_SHARE = 0.5  # of a core: this much that is new makes the next frame of a pan
_LEAST_SHARE = 0.04  # of a core: a smaller corner is not worth a frame


def smeared(poses: np.ndarray) -> np.ndarray:
    """Which frames the camera's speed is likely to have blurred."""
    fast = travel(np.linalg.solve(poses[:-1], poses[1:])) > _SMEARING_SPEED
    return np.append(fast, False) | np.append(False, fast)


def covering(poses: np.ndarray, is_smeared: np.ndarray) -> list[int]:
    """Their indices, rising. A smeared frame is taken only for what no other shows."""
    stations = np.array(_stations(poses, ~is_smeared) + _stations(poses, is_smeared))
    margin = (1 - _CORE) / 2
    cores = poses[stations] @ np.array([[_CORE, 0, margin], [0, _CORE, margin], [0, 0, 1]])
    unseen = np.ones((len(stations), len(PROBES)), bool)
    chosen = []
    for allowed in (~is_smeared[stations], True):
        while (shares := unseen.mean(axis=1) * allowed).max() > _LEAST_SHARE:
            best = (shares >= min(_FRESH_SHARE, shares.max())).argmax()
            chosen.append(int(stations[best]))
            left = unseen.any(axis=1)
            unseen[left] &= ~is_inside(mapped(np.linalg.solve(cores[best], cores[left]), PROBES))
    return sorted(chosen)


def _stations(poses: np.ndarray, among: np.ndarray) -> list[int]:
    stations: list[int] = []
    for index in np.flatnonzero(among).tolist():
        if not stations or travel(np.linalg.solve(poses[stations[-1]], poses[index])) > _STRIDE:
            stations.append(index)
    return stations
