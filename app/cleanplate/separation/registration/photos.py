"""Aligning photos of one scene, taken by hand in any order."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree

from cleanplate.core.job import Job
from cleanplate.core.threads import each
from cleanplate.separation.registration.bundle import Link, bundled
from cleanplate.separation.registration.features import (
    Features,
    features_of,
    link_between,
    resemblance,
)
from cleanplate.separation.registration.poses import (
    STILL,
    mutual_overlaps,
    normalised,
    to_centred,
    travel,
)

PHOTO_PIXELS = 750_000  # the size at which photos are best given
_PARTNERS = 3  # photos that each one is matched with in a round
_ROUNDS = 3  # the later ones only join groups that are still apart
_NOISE = 0.5  # pixels by which a good match misses
_UNNOTICED = 0.3  # pixels, at the corners


def poses_of_photos(greys: Sequence[np.ndarray], job: Job) -> list[np.ndarray | None]:
    """Each photo's pose in the most central one; None if it is not of the commonest scene."""
    poses: list[np.ndarray | None] = [STILL if len(greys) == 1 else None for _ in greys]
    features = each(job, features_of, greys)
    links = _links(features, job) if len(greys) > 1 else []
    if not links:
        return poses
    groups = _groups(links, len(greys))
    members = np.flatnonzero(groups == np.bincount(groups).argmax()).tolist()
    links = [link for link in links if link.one in members]
    centred = _chained(links, len(greys), members[0])
    centred = bundled(centred, links, _NOISE * features[members[0]].pixel, fixed=members[0])
    placed = centred[members] @ np.stack([to_centred(greys[index].shape) for index in members])
    central = mutual_overlaps(placed).sum(axis=1).argmax()
    for index, pose in zip(members, np.linalg.solve(placed[central], placed), strict=True):
        is_unmoved = travel(pose) * max(greys[index].shape) < _UNNOTICED
        poses[index] = STILL if is_unmoved else normalised(pose)
    return poses


def _links(features: list[Features], job: Job) -> list[Link]:
    """Matches each photo with the few that resemble it most."""
    count = len(features)
    pairs = list(combinations(range(count), 2))
    scores = np.zeros((count, count))  # 0 for a pair that is not worth trying
    scores[np.triu_indices(count, 1)] = each(
        job, lambda pair: 1 + resemblance(features[pair[0]], features[pair[1]]), pairs
    )
    scores += scores.T
    links: list[Link] = []
    for _ in range(_ROUNDS):
        best = np.argsort(-scores, axis=1, kind="stable")[:, :_PARTNERS].tolist()
        tried = {(min(i, j), max(i, j)) for i in range(count) for j in best[i] if scores[i, j]}
        links += filter(None, each(job, lambda pair: link_between(features, *pair), sorted(tried)))
        for one, other in tried:
            scores[one, other] = scores[other, one] = 0
        groups = _groups(links, count)
        scores[groups[:, None] == groups] = 0
    return links


def _weaknesses(links: list[Link], count: int) -> np.ndarray:
    graph = np.zeros((count, count))
    for link in links:
        graph[link.one, link.other] = 1 / len(link.in_one)
    return graph


def _groups(links: list[Link], count: int) -> np.ndarray:
    return connected_components(_weaknesses(links, count), directed=False)[1]


def _chained(links: list[Link], count: int, root: int) -> np.ndarray:
    """Rough poses in `root`, along the strongest links."""
    steps = {}
    for link in links:
        step = normalised(cv2.findHomography(link.in_other, link.in_one)[0])
        steps[link.one, link.other], steps[link.other, link.one] = step, np.linalg.inv(step)
    tree = minimum_spanning_tree(_weaknesses(links, count))
    order, parents = breadth_first_order(tree, root, directed=False)
    poses = np.tile(STILL, (count, 1, 1))
    for index in order[1:]:
        poses[index] = poses[parents[index]] @ steps[parents[index], index]
    return poses
