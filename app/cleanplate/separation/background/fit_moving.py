"""From a stretch in which the camera moves to its model: flow, subjects, canvas, fill."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import pairwise, starmap

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.settings import Settings
from cleanplate.core.threads import each, release_freed_memory
from cleanplate.separation.background.fit import fit_canvas
from cleanplate.separation.background.moving import Mosaic, MovingModel, Subjects
from cleanplate.separation.background.samples import Samples, thumbnails_on_canvas
from cleanplate.separation.fill.patches import patched
from cleanplate.separation.fill.propagation import patches_for
from cleanplate.separation.measures import grown, shrunk
from cleanplate.separation.motion.flow import flow_of
from cleanplate.separation.motion.subjects import subject_scores
from cleanplate.separation.proxy import proxy_of, proxy_shape
from cleanplate.separation.registration.adjustment import adjusted
from cleanplate.separation.registration.camera import ProjectiveCamera
from cleanplate.separation.registration.parallax import MOST_MISFIT, misfit
from cleanplate.separation.shots.stretches import Stretch
from rpca_core.parallel import serial_blas

_SAMPLES = 16
_FEWEST_FRAMES = 8  # for a canvas
_MOST_CANVAS = 3  # frames' areas; adjusting the poses may add one
_MARGIN = 3  # pixels of a proxy around a subject, which may still hold some of it
_BAR = 12  # grey levels
_RIM = 2  # pixels of a proxy
_WARY = Settings(sensitivity=60, keep_shadows=True)  # for what is taken out of the background
_SUBJECTS_AT, _CANVAS_AT, _FILL_AT = 0.3, 0.6, 0.75  # shares of a fit's time


@serial_blas()
def fit_moving(stretch: Stretch, settings: Settings, job: Job) -> MovingModel:
    job.report("Following the camera", 0)
    pictures = [frame.picture for frame in stretch.frames]
    shape = proxy_shape(pictures[0].format)
    proxies = each(job, lambda picture: proxy_of(picture, shape), pictures)
    between_bars = _cover_bars(proxies)
    flow = flow_of(proxies, job)

    job.report("Finding what moves", _SUBJECTS_AT)
    inside = shrunk(np.pad(between_bars, 1), _RIM)[1:-1, 1:-1].view(bool)
    subjects = Subjects(subject_scores(proxies, flow, job) * between_bars, inside)

    release_freed_memory()
    job.report("Finding the background", _CANVAS_AT)
    poses = np.stack([fix.pose for fix in stretch.fixes])
    spans = [span for run in _followed(stretch) for span in _within_one_canvas(run, poses)]
    mosaics = (_mosaic(span, poses, proxies, subjects, settings, job) for span in spans)
    subjects = replace(subjects, mosaics=tuple(filter(None, mosaics)))

    job.report("Drawing the background at full size", _FILL_AT)
    holes = np.stack(each(job, lambda *at: _hole(subjects, *at), range(len(proxies)), proxies))
    typical = _sharpest(proxies)
    proxies.clear()
    release_freed_memory()
    patches = patches_for(pictures, holes, flow, job)
    return MovingModel(subjects, patches, poses, patched(pictures[typical], patches[typical]))


def _cover_bars(proxies: list[np.ndarray]) -> np.ndarray:
    """Repeat the picture over dark bars, and over a rim, which is often dark too.

    They go with the camera, and would hold the flow back. Returns what lies between the bars.
    """
    brightest = reduce(np.maximum, (proxy[0] for proxy in proxies))
    left, top, width, height = cv2.boundingRect((brightest > _BAR).view(np.uint8))
    if min(width, height) > 2 * _RIM:
        for proxy in proxies:
            for lines, start, length in (proxy, top, height), (proxy.swapaxes(1, 2), left, width):
                first, last = start + _RIM, start + length - _RIM - 1
                lines[:, :first], lines[:, last:] = lines[:, first, None], lines[:, last, None]
    between = np.zeros(brightest.shape, np.uint8)
    between[top : top + height, left : left + width] = 1
    return between


def _hole(subjects: Subjects, index: int, proxy: np.ndarray) -> np.ndarray:
    return grown((subjects.evidence(index, proxy, _WARY) > 0).view(np.uint8), _MARGIN).view(bool)


def _followed(stretch: Stretch) -> Iterator[range]:
    """The runs of frames that are registered with each other."""
    breaks = [index for index, fix in enumerate(stretch.fixes) if not fix.registered]
    return starmap(range, pairwise([0, *breaks, len(stretch.fixes)]))


def _within_one_canvas(span: range, poses: np.ndarray) -> list[range]:
    if len(span) < _FEWEST_FRAMES:
        return []
    if ProjectiveCamera.of(poses[span]).area < _MOST_CANVAS:
        return [span]
    halves = span[: len(span) // 2], span[len(span) // 2 :]
    return [part for half in halves for part in _within_one_canvas(half, poses)]


def _mosaic(
    span: range,
    poses: np.ndarray,
    proxies: list[np.ndarray],
    subjects: Subjects,
    settings: Settings,
    job: Job,
) -> Mosaic | None:
    """None if there is parallax. What a frame does not reach is missing, and so is what moves."""
    proxies = proxies[span.start : span.stop]
    indices = np.unique(np.linspace(0, len(span) - 1, _SAMPLES).round().astype(int))
    greys = {int(index): proxies[index][0] for index in indices}
    poses = adjusted(poses[span], greys, job)
    camera = ProjectiveCamera.of(poses)
    if camera.area > _MOST_CANVAS + 1 or misfit(poses, greys) > MOST_MISFIT:
        return None
    shape = camera.canvas_shape(proxies[0].shape)
    placed = np.empty((len(indices), 3, *shape), np.float32)

    def place(out: np.ndarray, index: int) -> np.ndarray:
        out[:] = camera.to_canvas(proxies[index], index)
        covered = _hole(subjects, span[index], proxies[index]) | ~subjects.inside
        return camera.unseen(index, shape) | (camera.to_canvas(covered.view(np.uint8), index) > 0)

    hidden = np.stack(each(job, place, placed, indices))
    thumbnails = thumbnails_on_canvas(proxies, camera, (settings.solver_size,) * 2, job)
    samples = Samples(camera, thumbnails, indices, placed, hidden)
    return Mosaic(span, *fit_canvas(samples, settings.rank, job))


def _sharpest(proxies: list[np.ndarray]) -> int:
    """Among the middle half."""
    middle = range(len(proxies) // 4, len(proxies) - len(proxies) // 4)
    return max(middle, key=lambda index: cv2.norm(cv2.Laplacian(proxies[index][0], -1)))
