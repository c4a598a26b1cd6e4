"""A first guess at the empty scene, which tells the solver what to leave out.

The background is the appearance that recurs most exactly, even where it is seldom seen. A subject
that keeps very still passes that test too, and is caught by its outline.
"""

from itertools import pairwise

import cv2
import numpy as np

from cleanplate.separation.scaling import resized

_BLOCKS_ACROSS = 24


def commonest(views: np.ndarray) -> np.ndarray:
    """Each part's most repeated appearance, whatever the light."""
    return np.einsum("tchw,thw->chw", views, _recurring(views))


def find_seed(views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From evenly lit views, the empty scene and its noise (brightness, colour) per pixel."""
    seed = commonest(views)
    import cleanplate.separation.fit as F; F.DEBUG['pre']=seed.copy()
    steps = [_distance(*pair) for pair in pairwise(views)]
    tolerance = 12 + 3 * float(np.quantile([step[::8, ::8] for step in steps], 0.25))
    calm = [step < tolerance for step in steps]
    still = [np.logical_or.reduce(calm[max(0, i - 1) : i + 1]) for i in range(len(views))]
    edges = [_edge_strength(view) for view in views]
    for _ in range(3):
        if not _replace_ghosts(seed, views, edges, still, tolerance):
            break
    return _settled(seed, views)


def _distance(view: np.ndarray, other: np.ndarray) -> np.ndarray:
    brightness, blue, red = map(cv2.absdiff, view, other)
    return brightness + blue + red


def _settled(seed: np.ndarray, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the spread of the views that are about as near to the seed as any."""
    distance = np.stack([cv2.blur(_distance(view, seed), (5, 5)) for view in views])
    near = np.sort(distance, axis=0)[len(views) // 16]
    weights = (distance <= 2 * near + 4).astype(np.float32)
    weights /= weights.sum(axis=0)
    seed = np.einsum("tchw,thw->chw", views, weights)
    spread = np.zeros_like(seed)
    for view, weight in zip(views, weights, strict=True):
        spread += weight * np.abs(view - seed)
    return seed, 1.25 * np.stack([cv2.blur(p, (3, 3)) for p in (spread[0], spread[1:].max(axis=0))])


def _recurring(views: np.ndarray) -> np.ndarray:
    """Weights per view and pixel, summing to 1, on each block's most repeated appearance."""
    count, _, height, width = views.shape
    side = (height * width) ** 0.5 / _BLOCKS_ACROSS
    rows, columns = max(1, round(height / side)), max(1, round(width / side))
    small = np.stack([[resized(plane, (rows * 6, columns * 6)) for plane in view] for view in views])
    blocks = small.reshape(count, 3, rows, 6, columns, 6).transpose(2, 4, 0, 1, 3, 5)
    texture = blocks[:, :, :, 0].var(axis=(3, 4))
    blocks = blocks.reshape(rows, columns, count, -1)
    blocks = blocks - blocks.mean(axis=2, keepdims=True)
    products = blocks @ blocks.swapaxes(2, 3) / blocks.shape[-1]
    energy = np.einsum("...tt->...t", products)
    distance = np.maximum(energy[..., None] + energy[..., None, :] - 2 * products, 0)
    # Plain surfaces match by chance, so a match counts for more the more detail it has.
    closeness = np.sqrt(texture[..., None] + 4) / (distance + 4)
    closeness[..., np.arange(count), np.arange(count)] = 0
    support = np.log(closeness.sum(axis=3) + 1e-9)
    # Neighbours have a say, so that a plain patch of a subject does not win on its own.
    support = np.stack([cv2.blur(np.ascontiguousarray(s), (3, 3)) for s in support.transpose(2, 0, 1)], axis=2) + support
    winner = support.argmax(axis=2)[..., None, None]
    to_winner = np.take_along_axis(distance, winner, axis=2)[:, :, 0]
    near = np.sort(to_winner, axis=2)[..., min(count - 1, 1 + count // 16), None]
    weights = np.exp(-np.square(to_winner / (3 * near + 4)))
    weights /= weights.sum(axis=2, keepdims=True)
    return np.stack([cv2.resize(w, (width, height)) for w in weights.transpose(2, 0, 1)])


def _edge_strength(view: np.ndarray) -> np.ndarray:
    square = np.ones((3, 3), np.uint8)
    return sum(cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, square) for plane in view)


def _replace_ghosts(seed: np.ndarray, views: np.ndarray, edges: list[np.ndarray], still: list[np.ndarray], tolerance: float) -> bool:
    """Where a view differs from the seed, whichever has the region's outline holds the subject."""
    seed_edges = _edge_strength(seed)
    square = np.ones((3, 3), np.uint8)
    ghosts = np.zeros((len(views), *seed.shape[1:]), bool)
    for view, view_edges, calm, ghost in zip(views, edges, still, ghosts, strict=True):
        differs = (_distance(view, seed) > tolerance).view(np.uint8)
        differs = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, square, iterations=2)
        count, regions = cv2.connectedComponents(differs)
        outline = np.flatnonzero(differs > cv2.erode(differs, square))
        owner = regions.take(outline)
        ours, theirs = seed_edges.take(outline), view_edges.take(outline)
        lead = np.bincount(owner, (ours - theirs) / (ours + theirs + 10), count)
        length = np.bincount(owner, minlength=count)
        inside = np.flatnonzero(differs)
        restless = np.bincount(regions.take(inside), 0.85 - calm.take(inside), count) > 0
        is_ghost = (lead > 0.15 * length) & (length >= 12) & ~restless
        if is_ghost.any():
            ghost[:] = cv2.dilate(is_ghost[regions].view(np.uint8), square, iterations=2)
    votes = ghosts.sum(axis=0)
    where = votes >= max(2, len(views) // 16)
    if not where.any():
        return False
    chosen = np.where(ghosts[:, None, where], views[:, :, where], np.inf)
    chosen.sort(axis=0)
    seed[:, where] = np.take_along_axis(chosen, votes[where][None, None] // 2, axis=0)[0]
    return True
