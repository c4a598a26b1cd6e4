"""A window's material, steadied and ready to be modelled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Picture, PictureFormat, Shape
from cleanplate.core.threads import each
from cleanplate.separation.background.light import measure_light
from cleanplate.separation.proxy import proxy_of, proxy_shape, resized_proxy
from cleanplate.separation.registration.camera import Camera, StillCamera
from cleanplate.separation.shots.sampling import MOST_SAMPLES
from cleanplate.separation.shots.scan import Window
from cleanplate.separation.shots.stretches import Steady

_AMPLE_SAMPLES = 24
_USUAL_CONTRAST = 170  # grey levels from a picture's darkest part to its brightest
_EXTREMES = 0.005  # share of the picture in each of those parts
_MOST_BOOST = 4  # past it, the steps of eight bits would pass for subjects
_LIKE_LIGHT = 0.4  # the logarithm of a gain
_DIFFERENT = 10  # grey levels
_LIKE_SCENE = 0.25  # share of the picture that may be different


@dataclass(frozen=True)
class Samples:
    camera: Camera
    thumbnails: list[np.ndarray]  # float16, on the canvas: each frame's, then the distant samples'
    indices: np.ndarray  # which thumbnails the samples belong to
    proxies: np.ndarray  # on the canvas
    hidden: np.ndarray  # samples x height x width: out of view, or known to be covered
    boost: float = 1  # by which thumbnails and proxies were multiplied, to have the usual contrast

    def unseen(self, index: int) -> np.ndarray:
        """The part of a thumbnail that its frame does not reach."""
        return self.camera.unseen(index, self.thumbnails[index].shape[1:])


def samples_of(
    steady: Steady, distant_samples: Sequence[Picture], job: Job
) -> tuple[Samples, list[Picture]]:
    """And their pictures. `distant_samples` come from elsewhere in the recording.

    Those that show the same scene in like light join the samples, and reveal what lies behind a
    subject that rests for the whole window.
    """
    window, camera, _, strays = steady
    chosen = _chosen(window, MOST_SAMPLES - len(distant_samples))
    chosen = {index: picture for index, picture in chosen.items() if index not in strays}
    indices, pictures = list(chosen), list(chosen.values())
    shape, size = proxy_shape(pictures[0].format), window.thumbnails[0].shape[1:]

    thumbnails = list(window.thumbnails)
    if not isinstance(camera, StillCamera):
        thumbnails = thumbnails_on_canvas(thumbnails, camera, size, job)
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
    hidden = np.stack([camera.unseen(index, proxies.shape[2:]) for index in indices])
    hidden &= ~hidden.all(axis=0)  # there the frames' repeated edges are the best guess
    if (boost := _boost_for(proxies, pictures[0].format)) > 1:
        proxies *= boost
        thumbnails = [thumbnail * boost for thumbnail in thumbnails]
    return Samples(camera, thumbnails, np.array(indices), proxies, hidden, boost), pictures


def _boost_for(proxies: np.ndarray, format: PictureFormat) -> float:
    """What brings dim or hazy footage to the contrast for which grey levels are stated."""
    ends = np.quantile(proxies[:, 0, ::4, ::4], [_EXTREMES, 1 - _EXTREMES], axis=(1, 2))
    contrast = np.quantile(ends[1] - ends[0], 0.75)
    most = _MOST_BOOST * min(format.contrast / 219, 1)  # dim stacks come stretched already
    return float(max(min(_USUAL_CONTRAST / max(contrast, 1), most), 1))


def thumbnails_on_canvas(
    images: Sequence[np.ndarray], camera: Camera, size: Shape, job: Job
) -> list[np.ndarray]:
    """From every frame's proxy or thumbnail."""
    canvas = camera.canvas_shape(size)
    own = max(size[0] ** 2 // canvas[0], 1), max(size[1] ** 2 // canvas[1], 1)

    def placed(image: np.ndarray, index: int) -> np.ndarray:
        small = resized_proxy(np.asarray(image, np.float32), own)
        return camera.to_canvas(small, index, size).astype(np.float16)

    return each(job, placed, images, range(len(images)))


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
