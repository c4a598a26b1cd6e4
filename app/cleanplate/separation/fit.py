"""From a scanned window to its model: seed, solve, lift."""

import cv2
import numpy as np

from cleanplate.job import Job
from cleanplate.separation.activity import activity_of
from cleanplate.separation.canvas import Canvas, canvas_for
from cleanplate.separation.lift import lift
from cleanplate.separation.light import measure_light, unexplained
from cleanplate.separation.model import Model
from cleanplate.separation.scaling import plane_zeros, resized_view, view_of, view_shape
from cleanplate.separation.scan import Window
from cleanplate.separation.seed import commonest, find_seed
from cleanplate.separation.segment import segment
from cleanplate.separation.solve import solve, suspects
from cleanplate.settings import Settings

_SAMPLES = 64
DEBUG = {}


def fit(window: Window, settings: Settings, job: Job):
    indices = np.array(list(window.samples))
    indices = indices[np.unique(np.linspace(0, len(indices) - 1, _SAMPLES).round().astype(int))]
    format = window.samples[indices[0]].format
    raw = {i: view_of(window.samples[i], view_shape(format)) for i in indices}
    canvas = canvas_for(window.poses, {i: view[0] for i, view in raw.items()})
    views = np.stack([canvas.steadied(raw[i], i) for i in indices])
    uncovered = np.stack([canvas.uncovered(i, views.shape[2:]) for i in indices])
    size = (settings.solver_size,) * 2
    thumbnails = np.stack(
        [canvas.steadied(t.astype(np.float32), i, size) for i, t in enumerate(window.thumbnails)]
    )

    sampled = thumbnails[indices]
    gain = measure_light(sampled[:, 0], commonest(sampled)[0]).gain
    seed, noise = find_seed(views / gain[:, None, None, None])
    small_seed = resized_view(seed, size)
    light = measure_light(thumbnails[:, 0], small_seed[0])
    hidden = suspects(thumbnails, small_seed, resized_view(noise, size) / 2, light)
    filled = np.where(hidden, light.gain[:, None, None] * small_seed[0], thumbnails[:, 0])
    solution = solve(filled, np.stack([canvas.uncovered(i, size) for i in range(len(window))]), light, settings.rank, job)
    coefficients = solution.coefficients[indices]
    DEBUG.update(seed=seed, noise0=noise, light=light, hidden=hidden, views=views, indices=indices)

    backgrounds = light.gain[indices, None, None, None] * seed
    covered = np.stack(
        [
            cv2.medianBlur(unexplained(view, seed, noise, light.gain[i], light.unevenness[i]).view(np.uint8), 5)
            for i, view in zip(indices, views, strict=True)
        ]
    )
    for last in (False, False, True):
        visible = _visible(covered, uncovered, views, backgrounds)
        view_basis = np.stack([lift(views[:, c], 0, coefficients, visible) for c in range(3)], 1)
        backgrounds = np.tensordot(coefficients, view_basis, 1)
        noise = _noise(views, backgrounds, visible)
        if not last:
            covered = np.stack(
                [segment(v, b, noise, True) > 0 for v, b in zip(views, backgrounds, strict=True)]
            ).view(np.uint8)
    DEBUG.update(visible=visible)
    basis = tuple(
        lift([canvas.steadied(window.samples[i].planes[p], i) for i in indices], zero, coefficients, visible)
        for p, zero in enumerate(plane_zeros(format))
    )
    typical = np.median(solution.coefficients, axis=0)
    activity = activity_of(thumbnails[:, 0] - np.tensordot(solution.coefficients, solution.images, 1))
    return Model(format, canvas, solution.coefficients, typical, basis, view_basis, noise, solution, activity)


def _visible(covered, uncovered, views, backgrounds):
    visible = np.stack([cv2.dilate(c, None, iterations=2) == 0 for c in covered]) & ~uncovered
    # Where every sample is in doubt, trust those nearest to the present guess.
    unseen = visible.sum(axis=0) < min(3, len(views) // 6 + 1)
    distance = np.abs(views[:, :, unseen] - backgrounds[:, :, unseen]).sum(axis=1)
    distance += 1000 * uncovered[:, unseen]
    visible[:, unseen] |= distance <= np.sort(distance, axis=0)[min(2, len(views) // 6)]
    return visible


def _noise(views, backgrounds, visible):
    total = np.zeros_like(views[0])
    for view, background, seen in zip(views, backgrounds, visible, strict=True):
        total += np.square(view - background) * seen
    count = cv2.blur(visible.sum(axis=0, dtype=np.float32), (3, 3))
    return np.sqrt(np.maximum([cv2.blur(p, (3, 3)) / count for p in (total[0], total[1:].mean(axis=0))], 0))
