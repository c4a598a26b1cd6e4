"""Small made-up scenes whose true background and foreground are known."""

import av
import cv2
import numpy as np

import cleanplate

HEIGHT, WIDTH = 120, 160


def scenery(seed=0, size=(HEIGHT, WIDTH), base=(120, 130, 110)):
    """Float RGB with both broad shapes and fine texture."""
    random = np.random.default_rng(seed)

    def pattern(scale, channels):
        noise = random.normal(size=(size[0] // scale + 2, size[1] // scale + 2, channels))
        return cv2.resize(noise, size[::-1], interpolation=cv2.INTER_CUBIC).reshape(*size, -1)

    return np.clip(base + 16 * pattern(24, 1) + 6 * pattern(24, 3) + 10 * pattern(3, 1), 20, 230)


def disc(x, y, radius=13, size=(HEIGHT, WIDTH)):
    rows, columns = np.ogrid[: size[0], : size[1]]
    return np.hypot(columns - x, rows - y) <= radius


def walk(count, y=60):
    return np.stack([disc(x, y) for x in np.linspace(15, WIDTH - 15, count)])


def painted(backgrounds, masks, colour=(200, 50, 40)):
    return np.where(masks[..., None], np.array(colour, float), backgrounds)


def film(path, frames, noise=1.5):
    """Write RGB frames as H.264 at 25 frames a second, with a camera's noise."""
    random = np.random.default_rng(1)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "14", "preset": "ultrafast"})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        for frame in frames:
            grain = noise * random.standard_normal((*frame.shape[:2], 1), np.float32)
            pixels = np.clip(frame + grain + 0.5, 0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return path


def separated(folder, frames, noise=1.5, **settings):
    path = film(folder / "scene.mp4", frames, noise)
    return cleanplate.separate(path, cleanplate.Settings(**settings))


def masks_of(result):
    return np.stack([layers.mask for layers in result.frames()])


def mattes_of(result):
    return np.stack([layers.matte for layers in result.frames()])


def backgrounds_of(result):
    return np.stack([layers.background for layers in result.frames()])


def f_measure(found, truth):
    return 2 * np.sum(found & truth) / (np.sum(found) + np.sum(truth))


def error(picture, truth):
    """The absolute difference in grey levels at each pixel."""
    return np.abs((picture - np.asarray(truth, float)) @ [0.299, 0.587, 0.114])
