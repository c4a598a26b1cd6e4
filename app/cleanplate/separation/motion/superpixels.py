"""Small patches of like colour, one for each cell of a grid (SLIC; Achanta and others, 2012)."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.picture import Shape

f32 = np.float32

SIDE = 7  # proxy pixels
_ROUNDS = 3  # of k-means
_COMPACTNESS = f32(2.5)  # grey levels that count as much as one pixel of distance
_SPREAD_RADIUS = 8  # proxy pixels within which a superpixel has a say in a pixel's value
_SPREAD_DISTANCE = f32(5)  # proxy pixels that leave it an eighth of that say
_SPREAD_CONTRAST = f32(18)  # grey levels that do the same


@dataclass(frozen=True)
class Superpixels:
    labels: np.ndarray  # h x w: the cell that each pixel belongs to, counted along the rows
    centres: np.ndarray  # rows x columns x 2: x and y in proxy pixels
    colours: np.ndarray  # rows x columns x 3
    roughness: np.ndarray  # rows x columns x 2: mean slope of brightness across and down

    @property
    def grid(self) -> Shape:
        return self.centres.shape[0], self.centres.shape[1]

    def means(self, image: np.ndarray) -> np.ndarray:
        """The mean over each superpixel of a one-channel image of any size."""
        image = cv2.resize(image, self.labels.shape[::-1])
        return _means(image, self.labels, self.grid[0] * self.grid[1]).reshape(self.grid)

    def spread(self, values: np.ndarray, colours: np.ndarray) -> np.ndarray:
        """Each pixel's blend of the values of the superpixels that are near and look like it."""
        return _spread(
            values.ravel(), self.centres.reshape(-1, 2), self.colours.reshape(-1, 3), colours
        )


def superpixels_of(colours: np.ndarray) -> Superpixels:
    height, width = colours.shape[1:]
    rows, columns = -(-height // SIDE), -(-width // SIDE)
    y, x = np.indices((height, width), np.uint16)
    labels = y // SIDE * columns + x // SIDE
    clusters = np.zeros((rows * columns, 5), f32)
    _recentre(colours, labels, clusters)
    for _ in range(_ROUNDS):
        _assign(colours, labels, clusters)
        _recentre(colours, labels, clusters)
    clusters = clusters.reshape(rows, columns, 5)
    slopes = (np.abs(cv2.Sobel(colours[0], -1, *way, scale=1 / 8)) for way in ((1, 0), (0, 1)))
    roughness = np.dstack(
        [_means(slope, labels, rows * columns).reshape(rows, columns) for slope in slopes]
    )
    return Superpixels(labels, clusters[..., :2].copy(), clusters[..., 2:].copy(), roughness)


@kernel
def _assign(colours: np.ndarray, labels: np.ndarray, clusters: np.ndarray) -> None:
    height, width = labels.shape
    nearest = np.full((height, width), f32(1e30))
    for label in range(len(clusters)):
        cx, cy, c0, c1, c2 = clusters[label]
        for y in range(*_around(cy, SIDE, height)):
            for x in range(*_around(cx, SIDE, width)):
                distance = _COMPACTNESS**2 * ((f32(x) - cx) ** 2 + (f32(y) - cy) ** 2)
                distance += (colours[0, y, x] - c0) ** 2
                distance += (colours[1, y, x] - c1) ** 2 + (colours[2, y, x] - c2) ** 2
                labels[y, x] = label if distance < nearest[y, x] else labels[y, x]
                nearest[y, x] = min(distance, nearest[y, x])


@kernel
def _recentre(colours: np.ndarray, labels: np.ndarray, clusters: np.ndarray) -> None:
    """Each row of `clusters` becomes the mean x, y and colour of its pixels, if it has any."""
    sums = np.zeros((len(clusters), 6), f32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            sums[label, 0] += x
            sums[label, 1] += y
            for channel in range(3):
                sums[label, 2 + channel] += colours[channel, y, x]
            sums[label, 5] += 1
    for label in range(len(clusters)):
        if sums[label, 5]:
            for k in range(5):
                clusters[label, k] = sums[label, k] / sums[label, 5]


@kernel
def _means(image: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    means, sizes = np.zeros(count, f32), np.zeros(count, f32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            means[labels[y, x]] += image[y, x]
            sizes[labels[y, x]] += 1
    for label in range(count):
        means[label] /= max(sizes[label], 1)
    return means


@kernel
def _spread(
    values: np.ndarray, centres: np.ndarray, means: np.ndarray, colours: np.ndarray
) -> np.ndarray:
    height, width = colours.shape[1:]
    sums, weights = np.zeros((height, width), f32), np.full((height, width), f32(1e-30))
    for label in range(len(values)):
        (cx, cy), (c0, c1, c2) = centres[label], means[label]
        for y in range(*_around(cy, _SPREAD_RADIUS, height)):
            for x in range(*_around(cx, _SPREAD_RADIUS, width)):
                distance = (f32(x) - cx) ** 2 + (f32(y) - cy) ** 2
                contrast = (colours[0, y, x] - c0) ** 2
                contrast += (colours[1, y, x] - c1) ** 2 + (colours[2, y, x] - c2) ** 2
                cost = f32(1) + distance / _SPREAD_DISTANCE**2 + contrast / _SPREAD_CONTRAST**2
                weight = f32(1) / (cost * cost * cost)
                sums[y, x] += weight * values[label]
                weights[y, x] += weight
    for y in range(height):
        for x in range(width):
            sums[y, x] /= weights[y, x]
    return sums


@kernel
def _around(centre: float, radius: int, size: int) -> tuple[np.uint32, np.uint32]:
    """Unsigned bounds, or the check for a negative index slows the loop."""
    return np.uint32(max(centre - radius + 1, 0)), np.uint32(min(centre + radius + 1, size))
