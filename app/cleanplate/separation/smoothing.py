"""Letting each pixel's neighbours weigh in on whether it is foreground."""

import cv2
import numpy as np

from cleanplate.separation.kernels import kernel

# What a boundary costs along a sharp new edge, and how much more across a flat picture.
_ON_EDGE, _ON_FLAT = np.float32(2), np.float32(6)
LEAST_BOUNDARY = int(4 * _ON_EDGE)  # around one pixel
_EDGE = np.float32(4)  # grey levels between neighbours


def smoothed(
    evidence: np.ndarray, view: np.ndarray, background: np.ndarray, rounds: int
) -> np.ndarray:
    """A mask of 0 and 1 that follows the evidence and puts its boundary on the view's own edges.

    This is belief propagation on a grid with two labels, which comes close to a graph cut at a
    small share of its cost.
    """
    down = _boundary_costs(view, background, view.shape[2])
    right = cv2.transpose(_boundary_costs(view, background, 1))
    vertical = np.zeros((2, *evidence.shape), np.float32)
    horizontal = np.zeros((2, *evidence.shape[::-1]), np.float32)
    belief = evidence.copy()
    for _ in range(rounds):
        belief = cv2.transpose(_sweep(belief, down, vertical))
        belief = cv2.transpose(_sweep(belief, right, horizontal))
    return (belief > 0).view(np.uint8)


@kernel
def _sweep(belief: np.ndarray, cost: np.ndarray, messages: np.ndarray) -> np.ndarray:
    """Renew the messages from above, then from below, and the beliefs that they add up to."""
    from_above, from_below = messages[0], messages[1]
    for y in range(len(belief) - 1):
        _send(belief[y], from_below[y], cost[y], from_above[y + 1], belief[y + 1])
    for y in range(len(belief) - 1, 0, -1):
        _send(belief[y], from_above[y], cost[y - 1], from_below[y - 1], belief[y - 1])
    return belief


@kernel
def _send(
    sender: np.ndarray, echo: np.ndarray, cost: np.ndarray, message: np.ndarray, hearer: np.ndarray
) -> None:
    """`echo` is the part of the sender's belief that came from the hearer."""
    for x in range(len(cost)):
        new = min(max(sender[x] - echo[x], -cost[x]), cost[x])
        hearer[x] += new - message[x]
        message[x] = new


@kernel
def _boundary_costs(view: np.ndarray, background: np.ndarray, step: int) -> np.ndarray:
    """Between each pixel and the one `step` on. Edges that the background has too do not count."""
    costs = np.zeros(view[0].size, np.float32)
    seen, known = view.reshape(3, -1), background.reshape(3, -1)
    for i in range(len(costs) - step):
        edge = new_edge = np.float32(0)
        j = np.uint64(i + step)  # unsigned, or the check for a negative index stops vectorisation
        for channel in range(3):
            rise = seen[channel, j] - seen[channel, i]
            edge += abs(rise)
            new_edge += abs(rise - known[channel, j] + known[channel, i])
        costs[i] = _ON_EDGE + _ON_FLAT / (np.float32(1) + (min(edge, new_edge) / _EDGE) ** 2)
    return costs.reshape(view.shape[1:])
