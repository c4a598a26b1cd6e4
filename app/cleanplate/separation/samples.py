"""A window's material, steadied and ready to be modelled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.job import Job
from cleanplate.picture import Picture
from cleanplate.separation.canvas import Canvas, canvas_for
from cleanplate.separation.light import measure_light
from cleanplate.separation.sampling import MOST_SAMPLES
from cleanplate.separation.scaling import resized_view, view_of, view_shape
from cleanplate.separation.scan import Window
from cleanplate.separation.threads import each


@dataclass(frozen=True)
class Samples:
    canvas: Canvas
    frame_count: int
    thumbnails: list[np.ndarray]  # float16, on the canvas: one for each frame, then for each guest
    indices: np.ndarray  # which thumbnails the pictures belong to
    pictures: list[Picture]  # as they were decoded
    views: np.ndarray  # of the pictures, on the canvas


def samples_of(window: Window, guests: Sequence[Picture], job: Job) -> Samples:
    """`guests` are pictures from elsewhere in the recording.

    Those that show the same scene in like light join the samples, and reveal what lies behind a
    subject that rests for the whole window.
    """
    chosen = _chosen(window, MOST_SAMPLES - len(guests))
    indices, pictures = list(chosen), list(chosen.values())
    shape, size = view_shape(pictures[0].format), window.thumbnails[0].shape[1:]
    canvas = canvas_for(window.poses, chosen)

    thumbnails = list(window.thumbnails)
    if canvas.poses is not None:
        for index, thumbnail in enumerate(thumbnails):
            steady = canvas.steadied(thumbnail.astype(np.float32), index, size)
            thumbnails[index] = steady.astype(np.float16)
    elif guests:
        usual = np.median(np.array([thumbnails[i] for i in indices], np.float32), axis=0)
        for guest in guests:
            thumbnail = resized_view(view_of(guest, shape), size)
            if _shows_the_same(thumbnail, usual):
                indices.append(len(thumbnails))
                thumbnails.append(thumbnail.astype(np.float16))
                pictures.append(guest)

    views = np.empty((len(pictures), 3, *canvas.shape(shape)), np.float32)
    each(
        job,
        lambda out, picture, index: np.copyto(out, canvas.steadied(view_of(picture, shape), index)),
        views,
        pictures,
        indices,
    )
    return Samples(canvas, len(window), thumbnails, np.array(indices), pictures, views)


def _chosen(window: Window, most: int) -> dict[int, Picture]:
    kept = list(window.samples.items())
    # Neighbouring frames of a short video say much the same.
    worthwhile = max(len(window) // 2, 24) if window.is_video else len(window)
    spaced = np.linspace(0, len(kept) - 1, min(len(kept), worthwhile, most)).round()
    chosen = dict([*(kept[int(i)] for i in spaced), *window.by_light.values()])
    return dict(sorted(chosen.items()))


def _shows_the_same(thumbnail: np.ndarray, usual: np.ndarray) -> bool:
    gain = measure_light([thumbnail], usual).gain[0]
    differing = np.mean(np.abs(thumbnail[0] - gain * usual[0]) > 10)
    return bool(abs(np.log(gain)) < 0.4 and differing < 0.25)
