"""Whether a split that has stopped moving can be believed."""

import numpy as np

from rpca_core._doubts import is_connected
from rpca_core._linalg.factors import freedom
from rpca_core._robust.fit import RobustFit
from rpca_core.results import Doubt

type Counts = tuple[np.ndarray, np.ndarray]  # in each row, and in each column


def doubt_of_split(fit: RobustFit, outliers: Counts) -> Doubt | None:
    if fit.leaves_a_pattern:
        return Doubt.PATTERN
    if fit.is_lost_in_noise:
        return Doubt.NOISE
    if not _is_determined(fit, outliers):
        return Doubt.UNDETERMINED
    if fit.exact and fit.tol > fit.wanted_tol and fit.outlier_level > fit.data.variation / 4:
        return Doubt.PRECISION
    if fit.exact and _may_be_data(fit, outliers[0].sum()):
        return Doubt.AMBIGUOUS
    return None


def _is_determined(fit: RobustFit, outliers: Counts) -> bool:
    """Whether enough entries are neither missing nor outliers: in each line, and in all."""
    data, rank = fit.data, fit.low_rank.rank
    for seen, spoilt in zip(data.seen, outliers, strict=True):
        # Any `rank` entries of a line can be fitted, so it takes one more to tell an outlier.
        if np.any(seen - spoilt < np.maximum(rank + (spoilt > 0), 1)):
            return False
    in_row = data.seen[0]
    usable = data.nonzero if data.is_sparse else in_row.sum() - outliers[0].sum()
    # With less to spare, a fit can make its noise look small by choosing its outliers.
    if usable < freedom(data.matrix.shape, rank) * (1 if fit.exact else 2):
        return False
    all_meet_the_fullest_row = in_row.min() + in_row.max() > data.matrix.shape[1]
    return all_meet_the_fullest_row or is_connected(
        lambda count: ~np.isnan(data.matrix[:count]), len(in_row)
    )


def _may_be_data(fit: RobustFit, outlier_count: int) -> bool:
    """Where most entries are equal, L matches them exactly and calls all the others outliers."""
    if fit.data.is_sparse and outlier_count > fit.data.nonzero / 2:
        return fit.data.has_pattern()
    share = outlier_count / int(fit.data.seen[0].sum())
    return share > 0 and fit.data.leaves_steps(fit.low_rank, fit.outlier_level, share)
