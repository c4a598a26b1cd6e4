"""A Markov random field, in which each pixel's neighbours weigh in on whether it is foreground."""

import cv2
import numpy as np

from cleanplate.core.kernels import kernel

# The cost of a pixel's length of boundary on a sharp edge, and how much more on a flat picture.
_ON_EDGE, _ON_FLAT = np.float32(3), np.float32(10)
LEAST_BOUNDARY = int(4 * _ON_EDGE)  # around one pixel
_EDGE = np.float32(4)  # grey levels between neighbours


def likeliest_mask(evidence: np.ndarray, proxy: np.ndarray) -> np.ndarray:
    """A mask of 0 and 1 that follows the evidence and puts its boundary on the proxy's edges.

    This is one round of belief propagation, along the columns and then along the rows, which comes
    close to a graph cut at a small share of its cost.
    """
    down = _boundary_costs(proxy, proxy.shape[2])
    right = cv2.transpose(_boundary_costs(proxy, 1))
    belief = _along_columns(cv2.transpose(_along_columns(evidence, down)), right)
    return cv2.transpose((belief > 0).view(np.uint8))


@kernel
def _along_columns(evidence: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Each pixel's evidence plus the messages from above and from below it."""
    height, width = evidence.shape
    belief, message = evidence.copy(), np.zeros(width, np.float32)
    for y in range(height - 1):
        _pass_on(message, evidence[y], cost[y], belief[y + 1])
    message[:] = 0
    for y in range(height - 1, 0, -1):
        _pass_on(message, evidence[y], cost[y - 1], belief[y - 1])
    return belief


@kernel
def _pass_on(message: np.ndarray, own: np.ndarray, cost: np.ndarray, hearer: np.ndarray) -> None:
    for x in range(len(cost)):
        message[x] = min(max(message[x] + own[x], -cost[x]), cost[x])
        hearer[x] += message[x]


@kernel
def _boundary_costs(proxy: np.ndarray, step: int) -> np.ndarray:
    """Between each pixel and the one `step` on."""
    costs = np.zeros(proxy[0].size, np.float32)
    seen = proxy.reshape(3, -1)
    for i in range(len(costs) - step):
        edge = np.float32(0)
        j = np.uint64(i + step)  # unsigned, or the check for a negative index stops vectorisation
        for channel in range(3):
            edge += abs(seen[channel, j] - seen[channel, i])
        costs[i] = _ON_EDGE + _ON_FLAT / (np.float32(1) + (edge / _EDGE) ** 2)
    return costs.reshape(proxy.shape[1:])
