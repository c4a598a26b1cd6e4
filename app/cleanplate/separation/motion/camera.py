"""The flow that the camera's own motion gives the scene: a quadratic in x and y."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cleanplate.core.picture import Shape
from cleanplate.separation.motion.images import dot, lengths, pixel_centres, rescaled

_AFFINE_ROUNDS = 3  # of reweighting; a quadratic fitted from the start bends to a large subject
_QUADRATIC_ROUNDS = 5  # that follow those
_MARGIN = 0.8  # share of the way from the centre at which the margin, most likely scene, begins
_CENTRE_WEIGHT = 0.05  # against the margin's 1, in the first round
_OUTLIER = 2  # squared error, in medians, that quarters a point's weight
_TALLEST = 150  # flow pixels: the height of scenery whose parallax is allowed for
_NEAREST = 0.4  # share by which near scenery may outrun the scene behind it
_PARALLAX_SLACK = 0.3  # share of such parallax by which it may point elsewhere


@dataclass(frozen=True)
class SceneFlow:
    coefficients: np.ndarray  # 6 x 2: of 1, x, y, xx, xy and yy, where x and y run from -1 to 1
    extent: Shape  # of the picture, in the pixels that the flow is measured in

    def on(self, grid: Shape) -> np.ndarray:
        """The flow at each cell of a grid over the picture."""
        return (_monomials(grid) @ self.coefficients).reshape(*grid, 2)

    def unexplained(self, flow: np.ndarray) -> np.ndarray:
        """What is left of a flow after the scene's own, and after the parallax of still things.

        What is nearer than the scene behind it slides the same way, but faster. What stands on
        the ground slides the way that lower ground does, further the taller it is; that holds
        even when the camera turns to keep it in view.
        """
        grid = flow.shape[0], flow.shape[1]
        scene = self.on(grid)
        residual = _less_parallax(flow - scene, _TALLEST * self._shear().on(grid))
        return _less_parallax(residual, _NEAREST * scene)

    def _shear(self) -> SceneFlow:
        """How the flow changes one pixel lower, less what a roll or a zoom would do."""
        _, x, y, xx, xy, yy = self.coefficients
        across = np.stack([x, 2 * xx, xy]) * 2 / self.extent[1]
        down = np.stack([y, xy, 2 * yy]) * 2 / self.extent[0]
        shear = np.zeros_like(self.coefficients)
        shear[:3, 0], shear[:3, 1] = down[:, 0] + across[:, 1], down[:, 1] - across[:, 0]
        return SceneFlow(shear, self.extent)


def fit_scene(
    flows: list[np.ndarray], trust: np.ndarray, extent: Shape
) -> tuple[list[SceneFlow], float]:
    """A robust fit to each of one frame's flows, with the same outliers, and its median error."""
    monomials = _monomials(trust.shape).astype(float)
    observed = np.dstack(flows).reshape(trust.size, -1)
    outwards = np.abs(monomials[:, 1:3]).max(axis=1)
    prior = trust.ravel() * outwards
    weights = trust.ravel() * np.where(outwards > _MARGIN, 1, _CENTRE_WEIGHT)
    for terms in [3] * _AFFINE_ROUNDS + [6] * _QUADRATIC_ROUNDS:
        basis = monomials[:, :terms]
        weighted = basis.T * weights
        solution = np.linalg.lstsq(weighted @ basis, weighted @ observed)[0]
        errors = ((observed - basis @ solution) ** 2).sum(axis=1)
        median = _weighted_median(errors, prior)
        weights = prior / (1 + errors / (_OUTLIER * median + 1e-9)) ** 2
    fits = [SceneFlow(c.astype(np.float32), extent) for c in np.hsplit(solution, len(flows))]
    return fits, float(median / len(flows)) ** 0.5


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    """Several times faster than NumPy's weighted quantile."""
    order = values.argsort()
    totals = weights[order].cumsum()
    return values[order[totals.searchsorted(totals[-1] / 2)]]


def _less_parallax(residual: np.ndarray, most: np.ndarray) -> np.ndarray:
    """The residual without its part along `most`, up to that length."""
    share = np.clip(dot(residual, most) / (dot(most, most) + 1e-12), 0, 1)
    parallax = share[..., None] * most
    residual = residual - parallax
    kept = 1 - _PARALLAX_SLACK * lengths(parallax) / (lengths(residual) + 1e-9)
    return residual * np.maximum(kept, 0)[..., None]


@lru_cache(4)
def _monomials(grid: Shape) -> np.ndarray:
    x, y = 2 * rescaled(pixel_centres(grid), grid, (1, 1)).reshape(-1, 2).T
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
