"""Which way each picture of a wide pan looks, and through what lens.

Chained homographies bend and swell over a long pan. Turns cannot, and they close a full circle.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares
from scipy.sparse import coo_array
from scipy.spatial.transform import Rotation

from cleanplate.separation.registration.bundle import Link
from cleanplate.separation.registration.features import features_of, link_between
from cleanplate.separation.registration.poses import (
    PROBES,
    mapped,
    mutual_overlaps,
    normalised,
    rebased,
    shared_places,
    to_centred,
)
from cleanplate.separation.registration.turns import FOCALS, turns_like

_LINK_POINTS = 32
_NEIGHBOURS = 6  # pictures that each one is matched with
_MOST_STEPS = 40
_UPRIGHT = 1e-3  # the weight of the pictures' own up, which decides if the pan is short


def level_cameras(
    poses: np.ndarray, greys: list[np.ndarray], check: Callable[[], None]
) -> np.ndarray:
    """For each picture, the map from a place to its ray in a world whose y points down."""
    centring = to_centred(greys[0].shape)
    features = []
    for grey in greys:
        check()
        features.append(features_of(grey))
    parents = _parents(poses)
    rotations, focals = _chained(poses, parents, centring)
    links = []
    for one, other in _pairs(rotations, focals, parents):
        check()
        link = link_between(features, one, other)
        if link is None and parents[other] == one:
            step = np.linalg.solve(poses[one], poses[other])
            places = _shared(step)
            link = Link(one, other, mapped(centring @ step, places), mapped(centring, places))
        if link:
            links.append(link)
    rotations, focals = _bundled(rotations, focals, links, check)
    lenses = np.column_stack([np.ones((len(focals), 2)), focals])
    return normalised(_levelling(rotations) @ (rotations * lenses[:, None]) @ centring)


def _parents(poses: np.ndarray) -> list[int]:
    """For each picture but the first, the earlier one that overlaps it most, or else the last."""
    overlaps = mutual_overlaps(poses)
    return [0] + [i - 1 - int(overlaps[i, :i][::-1].argmax()) for i in range(1, len(poses))]


def _shared(step: np.ndarray) -> np.ndarray:
    places = shared_places(step)
    return places if len(places) > 2 else PROBES


def _chained(
    poses: np.ndarray, parents: list[int], centring: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rotations into the world and focal lengths, with the first lens that fits the poses best."""
    rotations = np.tile(np.eye(3), (len(poses), len(FOCALS), 1, 1))
    focals = np.tile(FOCALS, (len(poses), 1))
    errors = np.zeros(len(FOCALS))
    for index, parent in enumerate(parents[1:], 1):
        step = np.linalg.solve(poses[index], poses[parent])
        turns = turns_like(rebased(step, centring), mapped(centring, _shared(step)), focals[parent])
        rotations[index] = rotations[parent] @ turns.rotations.mT
        focals[index] = focals[parent] * turns.zooms
        errors += turns.errors
    return rotations[:, errors.argmin()], focals[:, errors.argmin()]


def _pairs(rotations: np.ndarray, focals: np.ndarray, parents: list[int]) -> list[tuple[int, int]]:
    """The pictures that may overlap, among them those at the two ends of a full turn."""
    axes, reaches = rotations[:, :, 2], np.arctan(1 / focals)
    apart = np.arccos(np.clip(axes @ axes.T, -1, 1))
    pairs = {(parent, index) for index, parent in enumerate(parents)}
    for one, row in enumerate(apart):
        near = [j for j in row.argsort()[: _NEIGHBOURS + 1] if row[j] < reaches[one] + reaches[j]]
        pairs |= {(min(one, int(j)), max(one, int(j))) for j in near}
    return sorted((one, other) for one, other in pairs if one != other)


def _bundled(
    rotations: np.ndarray, focals: np.ndarray, links: list[Link], check: Callable[[], None]
) -> tuple[np.ndarray, np.ndarray]:
    """The turns and lenses that agree best with all the links."""
    ends = np.repeat([(link.one, link.other) for link in links], _LINK_POINTS, axis=0)
    points = np.concatenate([_thinned(link) for link in links])

    def cameras(changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        changes = changes.reshape(-1, 4)
        turned = Rotation.from_rotvec(changes[:, :3]).as_matrix() @ rotations
        return turned, focals * np.exp(changes[:, 3])

    def misses(changes: np.ndarray) -> np.ndarray:
        check()
        turned, lengths = (part[ends] for part in cameras(changes))
        rays = np.matvec(turned, np.dstack([points, lengths]))
        rays /= np.linalg.norm(rays, axis=2, keepdims=True)
        # As distances in the pictures, or longer lenses would shrink every miss.
        return ((rays[:, 0] - rays[:, 1]) * lengths.mean(axis=1, keepdims=True)).ravel()

    columns = (4 * ends[:, :, None] + np.arange(4)).reshape(-1, 8).repeat(3, axis=0)
    rows = np.arange(len(columns)).repeat(8)
    sparsity = coo_array((np.ones(len(rows)), (rows, columns.ravel())))
    start = np.zeros(4 * len(focals))
    best = least_squares(misses, start, jac_sparsity=sparsity, x_scale="jac", max_nfev=_MOST_STEPS)
    return cameras(best.x)


def _thinned(link: Link) -> np.ndarray:
    some = np.linspace(0, len(link.in_one) - 1, _LINK_POINTS).astype(int)
    return np.stack([link.in_one[some], link.in_other[some]], axis=1)


def _levelling(rotations: np.ndarray) -> np.ndarray:
    """People tilt a camera but seldom roll it, so down is square to every picture's rows."""
    rows, downs, axes = np.moveaxis(rotations, 2, 0)
    down = np.linalg.eigh(rows.T @ rows - _UPRIGHT * downs.T @ downs)[1][:, 0]
    down *= np.copysign(1, down @ downs.sum(axis=0))
    return Rotation.align_vectors([(0, 1, 0), (0, 0, 1)], [down, axes[0]], [np.inf, 1])[
        0
    ].as_matrix()
