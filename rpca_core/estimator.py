"""Robust PCA as a scikit-learn transformer."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rpca_core.least_squares import weighted_least_squares
from rpca_core.results import Doubt
from rpca_core.robust_pca import altproj

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("RobustPCA needs scikit-learn 1.10 or later: install it first.") from error

_INPUT = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}
_REWEIGHTINGS = 40


class RobustPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Principal components that ignore outlying and missing (NaN) entries. X is not centred.

    Parameters
    ----------
    n_components : int, optional
        The rank, which by default is found. Components past the data's rank are only padding:
        their singular values and coordinates are 0.
    tol, max_iter
        `altproj`'s `tol` and `max_rounds`.
    random_state : int, RandomState or None

    Attributes
    ----------
    components_ : (n_components_, n_features) array with orthonormal rows
    singular_values_ : (n_components_,) array
    low_rank_, sparse_ : the two parts of the training data
    threshold_ : float, the size past which a residual is an outlier
    n_iter_ : int

    Examples
    --------
    >>> X = np.outer(np.arange(1.0, 31), np.ones(9))
    >>> pca = RobustPCA().fit(X)
    >>> pca.inverse_transform(pca.transform([[2, 2, 2, 900, 2, np.nan, 2, 2, 2]])).round(4)
    array([[2., 2., 2., 2., 2., 2., 2., 2., 2.]])
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        tol: float = 1e-6,
        max_iter: int = 300,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Split X, whose rows are samples."""
        samples = validate_data(self, X, **_INPUT)
        result = altproj(
            samples,
            self.n_components,
            tol=self.tol,
            max_rounds=self.max_iter,
            seed=check_random_state(self.random_state).randint(2**31 - 1),
        )
        # As with PCA, asking for fewer components than there are is no fault.
        if result.doubt and not (self.n_components and result.doubt is Doubt.PATTERN):
            advice = " Raise max_iter." if result.doubt is Doubt.ROUNDS else ""
            message = f"RobustPCA did not converge. {result.doubt}{advice}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.components_, self.singular_values_ = result.right, result.singular_values
        if spare := (self.n_components or result.rank) - result.rank:
            # A pipeline expects the width that it asked for.
            directions = np.vstack([result.right, np.eye(spare, samples.shape[1], dtype=np.int8)])
            extra = np.linalg.qr(directions.T)[0].T[result.rank :]
            self.components_ = np.vstack([result.right, extra])
            self.singular_values_ = np.pad(result.singular_values, (0, spare))
        self.low_rank_, self.sparse_ = result.low_rank, result.sparse
        self.threshold_, self.n_iter_ = result.threshold, len(result.history)
        self.n_components_ = self._n_features_out = len(self.components_)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Each sample's coordinates, by a regression that ignores its own outliers."""
        check_is_fitted(self)
        samples = validate_data(self, X, reset=False, **_INPUT)
        basis = self.components_[self.singular_values_ > 0].T.astype(np.float64)
        targets = samples.T.astype(np.float64, "C")
        seen = ~np.isnan(targets)
        middle = seen.sum(axis=0, keepdims=True) // 2
        coordinates = np.zeros((basis.shape[1], len(samples)))
        for _ in range(_REWEIGHTINGS):
            misfit = np.abs(targets - basis @ coordinates)
            typical = np.take_along_axis(np.sort(misfit, axis=0), middle, axis=0)  # NaN sorts last
            threshold = np.fmax(2 * typical, self.threshold_ / 3)
            weights = np.where(seen, (threshold / np.fmax(misfit, threshold)) ** 2, 0)
            coordinates = weighted_least_squares(basis, targets, weights)
        padding = self.n_components_ - len(coordinates)
        return np.pad(coordinates.T, [(0, 0), (0, padding)]).astype(samples.dtype)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The samples that have these coordinates."""
        check_is_fitted(self)
        return check_array(X, ensure_min_features=0) @ self.components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
