"""The background's motion from each frame to the next, continued behind the subjects.

A subject drags dense flow along for many pixels around it, and a path through a hole adds up the
error of every step. So the flow only starts a coarse mesh, which is then aligned to the pixels
outside the holes (Lucas and Kanade's data term). Where there are none, the mesh is a membrane
stretched over the camera's own motion, a quadratic in x and y.

A mesh is rows x columns x 2: the motion in x and y at evenly spaced nodes, the outer ones on the
picture's edges.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded

from cleanplate.core.job import Job
from cleanplate.core.kernels import kernel
from cleanplate.core.picture import Picture
from cleanplate.core.threads import each
from cleanplate.separation.fill.inpainting import interpolated
from cleanplate.separation.measures import grown
from cleanplate.separation.motion.flow import Flow
from cleanplate.separation.motion.images import sampled

_MESH_SPACING = 12  # flow pixels
_CONTAMINATED = 8  # flow pixels around a hole
_FLOW_ERROR = 0.5  # flow pixels; a larger disagreement loses its weight
_PARALLAX = 2.0  # flow pixels; flow that is further from the camera's loses its weight
_CAMERA_ROUNDS = 4
_CAMERA_RIDGE = 0.001  # nodes' worth of belief that the camera is still
_ALIGNMENT_ROUNDS = 2
_BLUR = 0.7  # flow pixels, against aliasing
_NOISE = 0.08  # of the frame's contrast
_ALIASING = 0.22  # flow pixels; the error that is expected at an edge
_STIFFNESS = 300.0  # per square flow pixel of stretch between two nodes
_DAMPING = 1.0  # per square flow pixel of a node's step
_INVERSION_ROUNDS = 3
_LARGEST_GAIN = 1.5  # from one frame to the next
_TINY = 1e-3  # stored levels; keeps a blank frame from dividing by zero


@dataclass(frozen=True, eq=False)
class SceneMotion:
    """Meshes laid out as `Flow` is, in shares of the picture, and each frame's exposure."""

    forward: np.ndarray
    backward: np.ndarray
    exposure: np.ndarray


def completed(pictures: Sequence[Picture], holes: np.ndarray, flow: Flow, job: Job) -> SceneMotion:
    height, width = flow.forward.shape[1:3]
    size = np.array([width, height], np.float32)

    def step(index: int) -> tuple[np.ndarray, np.ndarray, float]:
        pair = slice(index, index + 2)
        mesh, camera = _from_flow(flow.forward[index], flow.backward[index], masks[pair])
        mesh, gain = _aligned(mesh, camera, proxies[pair], masks[pair])
        return mesh / size, _inverted(mesh / size), gain

    proxies = each(job, lambda picture: _brightness(picture, (width, height)), pictures)
    masks = each(job, lambda hole: _mask(hole, (width, height)), holes)
    forward, backward, gains = zip(*each(job, step, range(len(pictures) - 1)), strict=True)
    return SceneMotion(np.stack(forward), np.stack(backward), np.cumprod([1, *gains]))


def _brightness(picture: Picture, size: tuple[int, int]) -> np.ndarray:
    plane = picture.planes[1 if picture.format.layout == "rgb" else 0]
    while plane.shape[1] >= 2 * size[0] and plane.shape[0] >= 2 * size[1]:
        plane = cv2.resize(plane, None, fx=0.5, fy=0.5)
    return cv2.GaussianBlur(cv2.resize(plane.astype(np.float32), size), (0, 0), _BLUR)


def _mask(hole: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Wider by the pixel that the blur and a gradient reach."""
    return grown(cv2.resize(hole.astype(np.uint8), size))


def _from_flow(
    forward: np.ndarray, backward: np.ndarray, masks: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """A first mesh, from the flow far from the holes, and the camera's part of it."""
    height, width = forward.shape[:2]
    shape = height // _MESH_SPACING + 2, width // _MESH_SPACING + 2
    nodes = _nodes(shape) * np.array([width - 1, height - 1], np.float32)
    mesh = sampled(forward, nodes)
    near = grown(masks[0] | masks[1], _CONTAMINATED)
    round_trip = mesh + sampled(backward, nodes + mesh)
    trust = _agreement(round_trip, _FLOW_ERROR) * (sampled(near, nodes) == 0)
    camera = _camera(mesh, trust)
    parallax = mesh - camera
    return camera + interpolated(parallax, trust * _agreement(parallax, _PARALLAX)), camera


def _camera(mesh: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The quadratic that most trusted nodes follow."""
    x, y = (_nodes(trust.shape) - 0.5).reshape(-1, 2).T
    basis = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
    ridge = _CAMERA_RIDGE * np.eye(basis.shape[1], dtype=np.float32)
    weights = trust
    for _ in range(_CAMERA_ROUNDS):
        weighted = basis.T * weights.ravel()
        terms = np.linalg.solve(weighted @ basis + ridge, weighted @ mesh.reshape(-1, 2))
        camera = (basis @ terms).reshape(mesh.shape)
        weights = trust * _agreement(mesh - camera, _FLOW_ERROR)
    return camera


def _aligned(
    mesh: np.ndarray, camera: np.ndarray, proxies: list[np.ndarray], masks: list[np.ndarray]
) -> tuple[np.ndarray, float]:
    """The mesh and the gain that best take one proxy to the next, by Gauss-Newton steps."""
    membrane, bands = _membrane(mesh.shape[:2])
    noise = np.float32(_NOISE * cv2.meanStdDev(proxies[0])[1].item() + _TINY)
    gain = 1.0
    for _ in range(_ALIGNMENT_ROUNDS):
        sums, gain = _normal_equations(
            proxies[0], proxies[1], masks[0], masks[1], mesh, np.float32(gain), noise
        )
        system = bands.copy("F")
        system[0] += sums[..., [0, 2]].ravel() + _DAMPING
        system[1, ::2] += sums[..., 1].ravel()
        pull = sums[..., 3:].ravel() - membrane @ (mesh - camera).ravel()
        change = solveh_banded(system, pull, lower=True, overwrite_ab=True, check_finite=False)
        mesh = mesh + change.reshape(mesh.shape).astype(np.float32)
    return mesh, gain


@cache
def _membrane(shape: tuple[int, ...]) -> tuple[sparse.csr_array, np.ndarray]:
    """The matrix of a mesh's stretching energy, and its lower bands as LAPACK stores them."""
    down, across = (sparse.csr_array(np.diff(np.eye(side), axis=0)) for side in shape)
    laplacian = sparse.kronsum(across.T @ across, down.T @ down)
    matrix = sparse.csr_array(_STIFFNESS * sparse.kron(laplacian, np.eye(2)))
    bands = [np.pad(matrix.diagonal(-band), (0, band)) for band in range(2 * shape[1] + 1)]
    return matrix, np.asfortranarray(bands)


@kernel
def _normal_equations(
    first: np.ndarray,
    second: np.ndarray,
    first_mask: np.ndarray,
    second_mask: np.ndarray,
    mesh: np.ndarray,
    gain: np.float32,
    noise: np.float32,
) -> tuple[np.ndarray, float]:
    """Around each node, robust sums of xx, xy, yy, xe and ye (gradient, error); a better gain."""
    height, width = first.shape
    rows, columns = mesh.shape[:2]
    one, half, aliasing = np.float32(1), np.float32(0.5), np.float32(_ALIASING)
    sums = np.zeros((rows, columns, 5), np.float32)
    line = np.empty((columns, 2), np.float32)
    line_sums = np.empty((columns, 5), np.float32)
    before = after = 0.0
    for y in range(1, height - 1):
        v = np.float32((y + 0.5) / height * (rows - 1))
        i = int(v)
        v -= np.float32(i)
        for j in range(columns):
            for axis in range(2):
                line[j, axis] = mesh[i, j, axis] + v * (mesh[i + 1, j, axis] - mesh[i, j, axis])
        line_sums[:] = 0
        for x in range(1, width - 1):
            if first_mask[y, x]:
                continue
            u = np.float32((x + 0.5) / width * (columns - 1))
            j = int(u)
            u -= np.float32(j)
            to_x = np.float32(x) + line[j, 0] + u * (line[j + 1, 0] - line[j, 0])
            to_y = np.float32(y) + line[j, 1] + u * (line[j + 1, 1] - line[j, 1])
            if not (0 <= to_x < width - 1 and 0 <= to_y < height - 1):
                continue
            if second_mask[int(to_y + half), int(to_x + half)]:
                continue
            value = _between(second, to_x, to_y)
            error = gain * first[y, x] - value
            dx = half * (first[y, x + 1] - first[y, x - 1])
            dy = half * (first[y + 1, x] - first[y - 1, x])
            weight = one / (noise**2 + error**2 + aliasing**2 * (dx**2 + dy**2))
            before += weight * first[y, x]
            after += weight * value
            for k, term in enumerate((dx * dx, dx * dy, dy * dy, dx * error, dy * error)):
                line_sums[j, k] += (one - u) * weight * term
                line_sums[j + 1, k] += u * weight * term
        for j in range(columns):
            for k in range(5):
                sums[i, j, k] += (one - v) * line_sums[j, k]
                sums[i + 1, j, k] += v * line_sums[j, k]
    return sums, min(max((after + _TINY) / (before + _TINY), 1 / _LARGEST_GAIN), _LARGEST_GAIN)


@kernel
def _between(plane: np.ndarray, x: np.float32, y: np.float32) -> np.float32:
    """The value at a point short of the last row and column."""
    i, j = np.uint32(y), np.uint32(x)
    u, v = x - np.float32(j), y - np.float32(i)
    top = plane[i, j] + u * (plane[i, j + 1] - plane[i, j])
    bottom = plane[i + 1, j] + u * (plane[i + 1, j + 1] - plane[i + 1, j])
    return top + v * (bottom - top)


def _inverted(mesh: np.ndarray) -> np.ndarray:
    """The way back, for a mesh in shares of the picture."""
    nodes, last = _nodes(mesh.shape[:2]), np.array(mesh.shape[1::-1], np.float32) - 1
    inverse = -mesh
    for _ in range(_INVERSION_ROUNDS):
        inverse = -sampled(mesh, (nodes + inverse) * last)
    return inverse


@cache
def _nodes(shape: tuple[int, ...]) -> np.ndarray:
    """Where a mesh's nodes are, in shares of the picture."""
    down, across = (np.linspace(0, 1, side, dtype=np.float32) for side in shape)
    return np.dstack(np.meshgrid(across, down))


def _agreement(difference: np.ndarray, tolerance: float) -> np.ndarray:
    """Cauchy's weight, from 1 down to 0."""
    return 1 / (1 + (difference[..., 0] ** 2 + difference[..., 1] ** 2) / tolerance**2)
