"""Letting each pixel's neighbours weigh in on whether it is foreground."""

import cv2
import numba
import numpy as np


def smoothed(evidence: np.ndarray, down: np.ndarray, right: np.ndarray, rounds: int) -> np.ndarray:
    """Belief propagation on a two-label grid; positive is foreground.

    `down` and `right` are the costs of a boundary between a pixel and the next one that way.
    """
    vertical = np.zeros((2, *evidence.shape), np.float32)
    horizontal = np.zeros((2, *evidence.shape[::-1]), np.float32)
    right = cv2.transpose(right)
    belief = evidence
    for _ in range(rounds):
        belief = cv2.transpose(_sweep(belief, down, vertical))
        belief = cv2.transpose(_sweep(belief, right, horizontal))
    return belief


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sweep(belief: np.ndarray, cost: np.ndarray, messages: np.ndarray) -> np.ndarray:
    """Renew the messages from above and from below, and return the beliefs that they give."""
    height, width = belief.shape
    from_above, from_below = messages[0], messages[1]
    own = np.empty_like(belief)
    for y in range(height):
        for x in range(width):
            own[y, x] = belief[y, x] - from_above[y, x] - from_below[y, x]
    for y in range(height - 1):
        _send(own[y], from_above[y], cost[y], from_above[y + 1])
    for y in range(height - 1, 0, -1):
        _send(own[y], from_below[y], cost[y - 1], from_below[y - 1])
    for y in range(height):
        for x in range(width):
            own[y, x] += from_above[y, x] + from_below[y, x]
    return own


@numba.njit(cache=True, nogil=True, fastmath=True)
def _send(own: np.ndarray, heard: np.ndarray, cost: np.ndarray, out: np.ndarray) -> None:
    for x in range(len(own)):
        out[x] = min(max(own[x] + heard[x], -cost[x]), cost[x])
