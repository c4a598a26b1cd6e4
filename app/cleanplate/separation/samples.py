"""A window's material, steadied and ready to be modelled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.job import Job
from cleanplate.picture import Picture
from cleanplate.separation.canvas import Canvas, canvas_for
from cleanplate.separation.light import measure_light
from cleanplate.separation.scaling import resized_view, view_of, view_shape
from cleanplate.separation.scan import Window
from cleanplate.separation.threads import each

_MOST_SAMPLES = 56


@dataclass(frozen=True)
class Samples:
    canvas: Canvas
    thumbnails: np.ndarray  # one for each frame, then one for each guest
    indices: np.ndarray  # which thumbnails the pictures belong to
    pictures: list[Picture]  # as they were decoded
    views: np.ndarray  # of the pictures, on the canvas

    def uncovered(self, indices: Sequence[int], shape: tuple[int, ...]) -> np.ndarray:
        return np.stack([self.canvas.uncovered(i, (shape[-2], shape[-1])) for i in indices])


def samples_of(window: Window, guests: Sequence[Picture], job: Job) -> Samples:
    """`guests` are pictures from elsewhere in the recording.

    Those that show the same scene in like light join the samples, and reveal what lies behind a
    subject that rests for the whole window.
    """
    kept = list(window.samples)
    spaced = np.linspace(0, len(kept) - 1, min(len(kept), _MOST_SAMPLES)).round().astype(int)
    chosen = {kept[i]: window.samples[kept[i]] for i in spaced} | dict(window.by_light.values())
    indices = sorted(chosen)
    pictures = [chosen[i] for i in indices]
    shape, size = view_shape(pictures[0].format), window.thumbnails[0].shape[1:]
    views = each(job, lambda picture: view_of(picture, shape), pictures)
    canvas = canvas_for(window.poses, {i: view[0] for i, view in zip(indices, views, strict=True)})
    views = each(job, canvas.steadied, views, indices)
    thumbnails = [
        canvas.steadied(thumbnail.astype(np.float32), i, size)
        for i, thumbnail in enumerate(window.thumbnails)
    ]
    if guests and canvas.poses is None:
        usual = np.median([thumbnails[i] for i in indices], axis=0)
        for guest in guests:
            view = view_of(guest, shape)
            thumbnail = resized_view(view, size)
            gain = measure_light(thumbnail[None], usual).gain[0]
            if (
                abs(np.log(gain)) < 0.4
                and np.mean(np.abs(thumbnail[0] - gain * usual[0]) > 10) < 0.25
            ):
                indices.append(len(thumbnails))
                thumbnails.append(thumbnail)
                pictures.append(guest)
                views.append(view)
    return Samples(canvas, np.stack(thumbnails), np.array(indices), pictures, np.stack(views))
