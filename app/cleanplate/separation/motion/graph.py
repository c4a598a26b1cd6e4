"""One graph over a stretch, which joins the superpixels that show the same thing.

Each is joined to the likest ones around it, and around where its flow leads in other frames. This
is the idea of Faktor and Irani (2014), with no need to know where the subject is, or how many.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from cleanplate.core.job import Job
from cleanplate.core.kernels import kernel
from cleanplate.core.threads import each
from cleanplate.separation.motion.flow import Flow
from cleanplate.separation.motion.images import rescaled
from cleanplate.separation.motion.superpixels import SIDE, Superpixels


class _Link(NamedTuple):
    gap: int  # frames
    radius: int  # cells searched each way
    reach: float  # proxy pixels that count as one unit of unlikeness
    edges: int  # from each superpixel
    weight: float  # of an edge between two that are just alike


_LINKS = (
    _Link(gap=0, radius=2, reach=14, edges=4, weight=0.7),  # the first is the superpixel itself
    *(_Link(gap, radius=1, reach=5, edges=2, weight=2) for gap in (1, -1)),
    *(_Link(gap, radius=2, reach=11, edges=2, weight=2) for gap in (3, -3)),
    # The wide searches go one way only, which halves their cost.
    _Link(gap=-9, radius=3, reach=23, edges=4, weight=2),
    _Link(gap=27, radius=3, reach=45, edges=2, weight=2),
)
_COLOUR_UNIT = 12  # grey levels that count as one unit of unlikeness
_SURROUND_UNIT = 24  # the same for the mean colour around a superpixel
_TEXTURE_UNIT = 0.4  # the same for the logarithm of its roughness
_SMOOTH = 2  # grey levels a pixel, below which roughness is mostly noise
_FEATURES = 8  # a constant, so that the compiled search unrolls


@dataclass(frozen=True)
class Graph:
    edges: sparse.csr_array  # each pulls both ways, though it is stored once

    def diffuse(
        self, subject: np.ndarray, scene: np.ndarray, start: np.ndarray, steps: int
    ) -> np.ndarray:
        """Values from 0 to 1 that agree along the edges, pulled up and down by the votes."""
        edges, mirrored = self.edges, self.edges.T
        ones = np.ones(start.size, np.float32)
        diagonal = edges @ ones + mirrored @ ones + (subject + scene).ravel()
        system = linalg.LinearOperator(
            edges.shape, lambda x: diagonal * x - edges @ x - mirrored @ x, dtype=np.float32
        )
        jacobi = sparse.diags_array(1 / diagonal)
        values, _ = linalg.cg(system, subject.ravel(), start.ravel(), maxiter=steps, M=jacobi)
        return values.reshape(start.shape)


def graph_of(frames: Sequence[Superpixels], flow: Flow, job: Job) -> Graph:
    features = each(job, _features, frames)
    rows, columns = frames[0].grid
    shape = frames[0].labels.shape
    degree = sum(link.edges for link in _LINKS)
    ends = np.zeros((len(frames), rows, columns, degree), np.int32)
    weights = np.zeros(ends.shape, np.float32)
    gaps = [link.gap for link in _LINKS]

    def join(frame: int) -> None:
        start = rescaled(frames[frame].centres, shape, flow.shape)
        past, future = (flow.follow(start, frame, steps) for steps in (min(gaps), max(gaps)))
        path = dict(enumerate([*past[::-1], start, *future], -len(past)))
        slot = 0
        for link in _LINKS:
            if link.gap not in path:
                continue
            other, slots = frame + link.gap, slice(slot, slot + link.edges)
            places = rescaled(path[link.gap], flow.shape, shape)
            cells, distances = _likest(
                (places, features[frame]),
                (frames[other].centres, features[other]),
                link.radius,
                np.float32(link.reach),
                link.edges,
            )
            ends[frame, ..., slots] = other * rows * columns + cells
            weights[frame, ..., slots] = link.weight / (1 + distances) ** 2
            slot += link.edges

    each(job, join, range(len(frames)))
    nodes = ends.size // degree
    starts = np.arange(0, ends.size + 1, degree, dtype=np.int32)
    return Graph(sparse.csr_array((weights.ravel(), ends.ravel(), starts), (nodes, nodes)))


def _features(superpixels: Superpixels) -> np.ndarray:
    colours = superpixels.colours
    texture = np.log(_SMOOTH + superpixels.roughness) / _TEXTURE_UNIT
    return np.dstack([colours / _COLOUR_UNIT, cv2.blur(colours, (3, 3)) / _SURROUND_UNIT, texture])


@kernel
def _likest(
    seekers: tuple[np.ndarray, np.ndarray],
    candidates: tuple[np.ndarray, np.ndarray],
    radius: int,
    reach: np.float32,
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """For each place and its features, the likest cells near it and their squared unlikeness."""
    (places, sought), (centres, features) = seekers, candidates
    rows, columns = centres.shape[:2]
    cells = np.zeros((rows, columns, count), np.int32)
    distances = np.full((rows, columns, count), np.float32(1e9))
    for r in range(rows):
        for c in range(columns):
            x, y = places[r, c, 0], places[r, c, 1]
            for v in range(*_cells_around(y, radius, rows)):
                for u in range(*_cells_around(x, radius, columns)):
                    distance = (centres[v, u, 0] - x) ** 2 + (centres[v, u, 1] - y) ** 2
                    distance /= reach * reach
                    for k in range(_FEATURES):
                        distance += (sought[r, c, k] - features[v, u, k]) ** 2
                    rank = count - 1
                    if distance >= distances[r, c, rank]:
                        continue
                    while rank and distance < distances[r, c, rank - 1]:
                        distances[r, c, rank] = distances[r, c, rank - 1]
                        cells[r, c, rank] = cells[r, c, rank - 1]
                        rank -= 1
                    distances[r, c, rank], cells[r, c, rank] = distance, v * columns + u
    return cells, distances


@kernel
def _cells_around(place: float, radius: int, cells: int) -> tuple[np.uint32, np.uint32]:
    """Unsigned bounds, or the check for a negative index slows the loop."""
    cell = math.floor(place / SIDE)
    return np.uint32(max(cell - radius, 0)), np.uint32(max(min(cell + radius + 1, cells), 0))
