"""Painting pictures onto a surface, a tile at a time."""

from collections.abc import Iterator

import cv2
import numpy as np

from cleanplate.separation.registration.panorama.exposure import centrality
from cleanplate.separation.registration.panorama.surfaces import Surface

_TILE = 256  # pixels a side
_PROBE_STEP = 16  # pixels between the points that tell which tiles a picture reaches
_CRISPNESS = 48  # the power of the weights. Pictures mix over about 1% of their width
_SMEARED_MERIT = 0.2  # of a sharp picture's weight
_GRAZING = 1e-9  # the least depth of a ray in front of a camera


class Mosaic:
    """Each pixel comes from the picture that has it nearest its middle, and in most detail."""

    def __init__(self, surface: Surface, like: np.ndarray) -> None:
        self._surface = surface
        self._white = np.iinfo(like.dtype).max
        channels = np.atleast_3d(like).shape[2]
        self.pixels = np.zeros((*surface.shape, channels + 1), like.dtype)  # alpha comes last
        self._log_weights = np.full(surface.shape, -np.inf, np.float16)

    def paint(
        self,
        picture: np.ndarray,
        camera: np.ndarray,
        gains: np.ndarray,
        detail: float,
        *,
        is_smeared: bool,
    ) -> None:
        """`detail` is the picture's resolution over the surface's."""
        if detail > 1:  # interpolation alone would alias
            size = [max(1, round(side / detail)) for side in picture.shape[1::-1]]
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        merit = min(detail, 1) * (_SMEARED_MERIT if is_smeared else 1)
        for tile in self._tiles(camera):
            places = self._places(camera, tile)
            weights = centrality(places) * merit
            seen = weights > 0
            if not seen.any():
                continue
            log_weights = _CRISPNESS * np.log(weights[seen])
            totals = np.logaddexp(self._log_weights[tile][seen], log_weights)
            self._log_weights[tile][seen] = totals
            new = _sampled(picture, places, cv2.INTER_CUBIC) * _sampled(gains, places)
            old = self.pixels[tile][seen, :-1]
            mixed = old + np.exp(log_weights - totals)[:, None] * (new[seen] - old)
            self.pixels[tile][seen, :-1] = np.clip(mixed.round(), 0, self._white)
            self.pixels[tile][seen, -1] = self._white

    def _tiles(self, camera: np.ndarray) -> Iterator[tuple[slice, slice]]:
        height, width = self._surface.shape
        probes = self._places(camera, np.s_[0:height:_PROBE_STEP, 0:width:_PROBE_STEP])
        reached = cv2.dilate((centrality(probes) > 0).astype(np.uint8), np.ones((5, 5), np.uint8))
        for top, left in np.unique(np.argwhere(reached) * _PROBE_STEP // _TILE, axis=0) * _TILE:
            yield np.s_[top : min(top + _TILE, height), left : min(left + _TILE, width)]

    def _places(self, camera: np.ndarray, part: tuple[slice, slice]) -> np.ndarray:
        """Where the camera's picture shows those pixels; outside it, if it does not."""
        rays = self._surface.rays(np.r_[part[1]], np.r_[part[0]])
        seen = rays @ np.linalg.inv(camera).T.astype(np.float32)
        places = seen[..., :2] / np.maximum(seen[..., 2:], _GRAZING)
        return np.clip(places, -1, 2)


def _sampled(image: np.ndarray, places: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    x, y = places[..., 0] * image.shape[1] - 0.5, places[..., 1] * image.shape[0] - 0.5
    return np.atleast_3d(cv2.remap(image, x, y, method, borderMode=cv2.BORDER_REPLICATE))
