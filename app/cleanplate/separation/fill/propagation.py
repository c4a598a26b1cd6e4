"""Filling each frame's holes with the pixels of the frames that saw behind them.

Each cell is sampled straight from its best view before the frame and its best view after, and the
two are cross-faded in time. A place that no frame shows is inpainted in one keyframe, from which
the other frames take it. Frames are therefore filled in order of rank.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from math import isqrt

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Picture
from cleanplate.core.threads import each
from cleanplate.separation.fill.flow_completion import completed
from cleanplate.separation.fill.inpainting import inpainted, interpolated, stored
from cleanplate.separation.fill.patches import Cells, Patch, paste, patched
from cleanplate.separation.fill.paths import Sources, clearance, ranks_of, sources_of
from cleanplate.separation.motion.flow import Flow
from rpca_core.parallel import read_only

_SEAM_WEIGHT = 0.3  # with which one cell's worth of the frame's own pixels holds the correction
_SEAM_FADE = 0.02  # weight of no correction at each node, or a shadow would tint the whole hole
_TINY = 1e-6  # of a weight; counts only where there is no other

type Blocks = list[np.ndarray]  # for each plane, cells x pixels


def patches_for(
    pictures: Sequence[Picture], holes: np.ndarray, flow: Flow, job: Job
) -> list[Patch]:
    """A patch for each of some consecutive pictures; `holes` is n x h x w, and small."""
    if not holes.any():
        return [Patch(np.empty((0, 2), int), ())] * len(pictures)
    motion = completed(pictures, holes, flow, job)
    clearances = np.stack(each(job, clearance, holes))
    ranks = ranks_of(len(pictures))
    patches: dict[int, Patch] = {}

    def keyframe(frame: int) -> Picture:
        return patched(pictures[frame], patches[frame])

    def patch_for(frame: int) -> Patch:
        picture, hole = pictures[frame], holes[frame]
        cells = Cells.covering(hole, picture.planes[0].shape)
        if not hole.any():
            return Patch(cells.places, ())
        sides = before, after = sources_of(cells, frame, motion, clearances, ranks)
        gains = (motion.exposure[frame] / motion.exposure).astype(np.float32)
        unseen = ~before.seen & ~after.seen
        lead = ranks[before.frames] - ranks[after.frames]
        new = unseen & (before.frames == after.frames)
        layers, weights = [], []
        for sources, carried in zip(sides, (lead <= 0, lead > 0), strict=True):
            carried &= unseen & ~new
            layer = [
                np.zeros((len(new), cells.side_in(p) ** 2), np.float32) for p in picture.planes
            ]
            _sample(layer, cells, sources, sources.seen, pictures.__getitem__, gains)
            _sample(layer, cells, sources, carried, keyframe, gains)
            layers.append(layer)
            weights.append(_weights(cells, sources, carried))
        share = weights[1] / np.maximum(weights[0] + weights[1], _TINY**2)
        fill = [a + _spread(share, a) * (b - a) for a, b in zip(*layers, strict=True)]
        return _patch(picture, hole, cells, fill, new)

    for rank in range(ranks.max() + 1):
        frames = np.flatnonzero(ranks == rank).tolist()
        patches.update(zip(frames, each(job, patch_for, frames), strict=True))
    return [patches[frame] for frame in range(len(pictures))]


def _sample(
    layer: Blocks,
    cells: Cells,
    sources: Sources,
    wanted: np.ndarray,
    picture_at: Callable[[int], Picture],
    gains: np.ndarray,
) -> None:
    """Writes the wanted cells into the layer, in this frame's exposure."""
    if not wanted.any():
        return
    order = np.flatnonzero(wanted)[np.argsort(sources.frames[wanted], kind="stable")]
    frames, starts = np.unique(sources.frames[order], return_index=True)
    runs = [slice(*run) for run in pairwise([*starts.tolist(), len(order)])]
    pictures = [picture_at(frame) for frame in frames.tolist()]
    for index, blocks in enumerate(layer):
        planes = [picture.planes[index] for picture in pictures]
        scale = cells.side_in(planes[0]) / cells.side
        x, y = (
            _spread(sources.quads[order, axis] * (length * scale) - 0.5, blocks)
            for axis, length in enumerate(cells.shape[::-1])
        )
        values = np.concatenate(
            [
                cv2.remap(plane, x[run], y[run], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
                for plane, run in zip(planes, runs, strict=True)
            ]
        )
        is_chroma = index > 0 and pictures[0].format.layout != "rgb"
        blocks[order] = values if is_chroma else values * gains[sources.frames[order], None]


def _weights(cells: Cells, sources: Sources, carried: np.ndarray) -> np.ndarray:
    """A layer's weight at each cell's corners. It fades out towards the cells that it lacks."""
    nearness = sources.seen / sources.costs
    shared = cells.at_nodes(nearness) * (cells.at_nodes(~sources.seen) == 0)
    return shared[cells.corners] + np.float32(_TINY) * (sources.seen | carried)[:, None]


def _patch(
    picture: Picture, hole: np.ndarray, cells: Cells, fill: Blocks, new: np.ndarray
) -> Patch:
    """The fill inside the hole and the frame's own pixels outside, with the new cells inpainted."""
    planes = picture.planes
    blocks = [cells.cut(plane, plane) for plane in planes]
    inside = [cells.cut(hole, plane) for plane in planes]
    seams = _seams(cells, fill, blocks, [~mask & ~new[:, None] for mask in inside])
    for own, mask, values, seam in zip(blocks, inside, fill, seams, strict=True):
        np.copyto(own, stored(values + _spread(seam, values), own.dtype), where=mask)
    # These are views, so the patch follows what is written into the blocks below.
    patch = Patch(cells.places, tuple(map(_squares, blocks)))
    if (missing := inside[0] & new[:, None]).any():
        unseen = np.zeros(cells.shape, bool)
        paste(read_only(_squares(missing)), read_only(cells.places), unseen)
        invented = inpainted(patched(picture, patch).planes, unseen)
        for own, mask, plane in zip(blocks, inside, invented, strict=True):
            np.copyto(own, cells.cut(plane, plane), where=mask)
    return patch


def _seams(cells: Cells, fill: Blocks, own: Blocks, outside: Blocks) -> np.ndarray:
    """What to add at each cell's corners for the fill to meet the frame: planes x cells x 4."""
    nodes = tuple((cells.nodes - cells.nodes.min(axis=0)).T)
    errors, weights = np.zeros((2, *np.ptp(cells.nodes, axis=0) + 1, len(fill)), np.float32)
    for index, (ours, theirs, mask) in enumerate(zip(fill, own, outside, strict=True)):
        shares = mask * np.float32(1 / mask.shape[1])
        area = cells.at_nodes(shares.sum(axis=1))
        errors[*nodes, index] = cells.at_nodes(np.vecdot(theirs - ours, shares)) / (area + _TINY)
        weights[*nodes, index] = np.minimum(_SEAM_WEIGHT * area + _SEAM_FADE, 1)
    return np.moveaxis(interpolated(errors, weights[..., 0])[nodes][cells.corners], -1, 0)


def _squares(blocks: np.ndarray) -> np.ndarray:
    side = isqrt(blocks.shape[1])
    return blocks.reshape(-1, side, side)


def _spread(corners: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Values at each cell's four corners, interpolated to its pixels."""
    return corners @ _bilinear(isqrt(like.shape[1]))


@cache
def _bilinear(side: int) -> np.ndarray:
    ramp = (np.arange(side, dtype=np.float32) + 0.5) / side
    both = np.stack([1 - ramp, ramp])
    return np.kron(both, both)
