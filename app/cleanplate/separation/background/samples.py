"""A window's material, steadied and ready to be modelled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Picture
from cleanplate.core.threads import each
from cleanplate.separation.background.light import measure_light
from cleanplate.separation.proxy import proxy_of, proxy_shape, resized_proxy
from cleanplate.separation.registration.camera import Camera, StillCamera, camera_for
from cleanplate.separation.shots.sampling import MOST_SAMPLES
from cleanplate.separation.shots.scan import Window

_AMPLE_SAMPLES = 24
_LIKE_LIGHT = 0.4  # the logarithm of a gain
_DIFFERENT = 10  # grey levels
_LIKE_SCENE = 0.25  # share of the picture that may be different


@dataclass(frozen=True)
class Samples:
    camera: Camera
    thumbnails: list[np.ndarray]  # float16, on the canvas: each frame's, then the distant samples'
    indices: np.ndarray  # which thumbnails the pictures belong to
    pictures: list[Picture]  # as they were decoded
    proxies: np.ndarray  # of the pictures, on the canvas


def samples_of(window: Window, distant_samples: Sequence[Picture], job: Job) -> Samples:
    """`distant_samples` are pictures from elsewhere in the recording.

    Those that show the same scene in like light join the samples, and reveal what lies behind a
    subject that rests for the whole window.
    """
    chosen = _chosen(window, MOST_SAMPLES - len(distant_samples))
    indices, pictures = list(chosen), list(chosen.values())
    shape, size = proxy_shape(pictures[0].format), window.thumbnails[0].shape[1:]
    camera = camera_for(window.poses, chosen)

    thumbnails = list(window.thumbnails)
    if not isinstance(camera, StillCamera):
        for index, thumbnail in enumerate(thumbnails):
            steady = camera.to_canvas(thumbnail.astype(np.float32), index, size)
            thumbnails[index] = steady.astype(np.float16)
    elif distant_samples:
        usual = np.median(np.array([thumbnails[i] for i in indices], np.float32), axis=0)
        for distant in distant_samples:
            thumbnail = resized_proxy(proxy_of(distant, shape), size)
            if _shows_the_same(thumbnail, usual):
                indices.append(len(thumbnails))
                thumbnails.append(thumbnail.astype(np.float16))
                pictures.append(distant)

    proxies = np.empty((len(pictures), 3, *camera.canvas_shape(shape)), np.float32)
    each(
        job,
        lambda out, picture, index: np.copyto(
            out, camera.to_canvas(proxy_of(picture, shape), index)
        ),
        proxies,
        pictures,
        indices,
    )
    return Samples(camera, thumbnails, np.array(indices), pictures, proxies)


def _chosen(window: Window, most: int) -> dict[int, Picture]:
    kept = list(window.samples.items())
    # Neighbouring frames of a short video say much the same.
    worthwhile = max(len(window) // 2, _AMPLE_SAMPLES) if window.is_video else len(window)
    spaced = np.linspace(0, len(kept) - 1, min(len(kept), worthwhile, most)).round()
    chosen = dict([*(kept[int(i)] for i in spaced), *window.by_light.values()])
    return dict(sorted(chosen.items()))


def _shows_the_same(thumbnail: np.ndarray, usual: np.ndarray) -> bool:
    gain = measure_light([thumbnail], usual).gain[0]
    differing = np.mean(np.abs(thumbnail[0] - gain * usual[0]) > _DIFFERENT)
    return bool(abs(np.log(gain)) < _LIKE_LIGHT and differing < _LIKE_SCENE)
