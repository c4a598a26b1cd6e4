"""Dictionary learning by alternating minimisation. Inside, samples and atoms are rows."""

from typing import Literal

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from rpca_core._checks import as_floats, check_choice, check_count, check_finite, check_stopping
from rpca_core._coding.correlation_graph import cluster_atoms, unit_rows
from rpca_core._coding.pursuit import Coding, sparse_code
from rpca_core._doubts import ABOVE_CHANCE, is_negligible, with_random_signs
from rpca_core.parallel import serial_blas
from rpca_core.results import Doubt, History, OnRound, Seed, SparseCode

_BATCHES = 4
_SAMPLES_PER_CLUSTER = 90
_FAILED_SWAPS = 3
_TWINS = 0.99  # the cosine of two atoms that cannot be told apart


def learn_dictionary(
    Y: ArrayLike,
    n_atoms: int,
    sparsity: int,
    *,
    method: Literal["residual-clustering", "altmin"] = "residual-clustering",
    start: ArrayLike | None = None,
    tol: float = 1e-7,
    max_rounds: int = 300,
    on_round: OnRound | None = None,
    seed: Seed = 0,
) -> SparseCode:
    """Write each column of Y with at most `sparsity` of `n_atoms` atoms, which are learnt too.

    Parameters
    ----------
    Y : (d, samples) array
    method
        "altmin" starts once, from clusters in the samples' correlation graph.
        "residual-clustering" takes atoms in batches, each from clusters in what the earlier ones
        leave, and so also finds atoms whose coefficients are weak.
    start : (d, n_atoms) array, optional
        A dictionary to start from instead.
    tol : float
        Stop at this relative error in Y, which is each `Round`'s error, or when it stops falling.

    Returns
    -------
    SparseCode
        With `.dictionary` (d x n_atoms), `.codes` (n_atoms x samples) and `.converged`.

    References
    ----------
    Agarwal, Anandkumar, Jain, Netrapalli and Tandon, "Learning sparsely used overcomplete
    dictionaries", 2014.

    Examples
    --------
    >>> Y = np.array([[3.0, 0, -1, 0, 2, 0], [0, 2, 0, 5, 0, -1]])
    >>> result = learn_dictionary(Y, n_atoms=2, sparsity=1)
    >>> np.allclose(result.dictionary @ result.codes, Y)
    True
    """
    Y = as_floats(Y, "Y", 2)
    check_finite(Y, "Y")
    check_count(n_atoms, "n_atoms", Y.shape[1])
    check_count(sparsity, "sparsity", min(n_atoms, len(Y)))
    check_choice(method, "method", ("residual-clustering", "altmin"))
    check_stopping(tol, max_rounds)
    unit = float(np.abs(Y).max()) or 1.0
    samples = np.divide(Y.T, unit, dtype=np.float64, order="C")
    tol = max(tol, float(np.finfo(Y.dtype).eps))
    learner = _Learner(samples, n_atoms, sparsity, tol, max_rounds, History(on_round), seed)
    with serial_blas():
        if start is not None:
            atoms = _checked_start(start, (len(Y), n_atoms))
        elif method == "altmin":
            atoms = learner.start_from_graph()
        else:
            atoms = learner.grow()
        if method == "residual-clustering":
            atoms = learner.swap_poor_atoms(atoms)
        atoms, settled = learner.altmin(atoms, patience=1e-3)
        if settled:
            atoms, settled = learner.altmin(atoms, patience=1e-3, robust=True)
        coding = sparse_code(samples, atoms, sparsity, cut=0, tries=8)
        doubt = learner.doubt(atoms, coding) if settled else Doubt.ROUNDS
    return SparseCode(
        dictionary=atoms.T.astype(Y.dtype),
        codes=(coding.codes.T * unit).astype(Y.dtype).toarray(),
        doubt=doubt,
        history=tuple(learner.history),
    )


class _Learner:
    def __init__(
        self,
        samples: np.ndarray,
        n_atoms: int,
        sparsity: int,
        tol: float,
        max_rounds: int,
        history: History,
        seed: Seed,
    ) -> None:
        self._samples, self._n_atoms, self._sparsity = samples, n_atoms, sparsity
        self._tol, self._max_rounds, self.history = tol, max_rounds, history
        self._rng = np.random.default_rng(seed)
        self._norm = np.linalg.norm(samples) or 1.0

    def altmin(
        self, atoms: np.ndarray, patience: float, *, robust: bool = False
    ) -> tuple[np.ndarray, bool]:
        """Code, threshold, refit the atoms, until the error falls by less than this share."""
        errors = [np.inf] * 2
        while len(self.history) < self._max_rounds:
            coding = self._code(atoms)
            self.history.add(len(atoms), self._error(coding))
            errors.append(coding.misfits.mean())  # which a few hard samples do not hold up
            if self._error(coding) <= self._tol or errors[-1] > (1 - 2 * patience) * errors[-3]:
                return atoms, True
            atoms = _refit(atoms, coding, robust)
        return atoms, False

    def start_from_graph(self) -> np.ndarray:
        """Cluster the samples once. A few atoms to spare make up for false clusters."""
        atoms = self.find_atoms(self._samples, self._n_atoms + 2, least=self._n_atoms)
        atoms, _ = self.altmin(atoms, patience=0.3)
        return _most_useful(atoms, self._code(atoms), self._n_atoms)

    def grow(self) -> np.ndarray:
        """Cluster the residuals for a batch of atoms, refine all the atoms so far, repeat."""
        atoms, residuals = self._samples[:0], self._samples
        while True:
            count = min(self._n_atoms - len(atoms), -(-self._n_atoms // _BATCHES))
            atoms = np.vstack([atoms, self.find_atoms(residuals, count)])
            if len(atoms) == self._n_atoms:
                return atoms
            atoms = _refit(atoms, self._code(atoms), robust=False)
            coding = self._code(atoms)
            self.history.add(len(atoms), self._error(coding))
            residuals = coding.residuals

    def swap_poor_atoms(self, atoms: np.ndarray) -> np.ndarray:
        """Trade the least useful atoms for ones from the residuals, while that clearly helps."""
        atoms, settled = self.altmin(atoms, patience=0.02)
        coding, failures = self._code(atoms), 0
        while settled and failures < _FAILED_SWAPS and self._error(coding) > 100 * self._tol:
            # Residuals show a missing atom; the samples, two atoms that have merged into one.
            worst = coding.misfits >= np.sort(coding.misfits)[-20:].mean() / 2
            count = 2 + self._n_atoms // 30
            extra = [self.find_atoms(a[worst], count) for a in (coding.residuals, self._samples)]
            trial, _ = self.altmin(np.vstack([atoms, *extra]), patience=0.05)
            trial = _most_useful(trial, self._code(trial), self._n_atoms)
            trial, settled = self.altmin(trial, patience=0.02)
            gain = 1 - self._error(trial_coding := self._code(trial)) / self._error(coding)
            failures = failures + 1 if gain < 0.02 else 0
            if gain > 0:
                atoms, coding = trial, trial_coding
        return atoms

    def find_atoms(self, rows: np.ndarray, count: int, least: int = 0) -> np.ndarray:
        """Atoms from clusters among the longest rows, or failing those, such rows themselves."""
        enough = _SAMPLES_PER_CLUSTER * min(self._n_atoms // self._sparsity + 1, 4 * count)
        longest = rows[np.argsort(-np.einsum("ij,ij->i", rows, rows))[: max(enough, count)]]
        sharing = min(self._sparsity**2 / self._n_atoms, 0.2)
        atoms = cluster_atoms(longest, count, sharing, self._rng)
        if len(atoms) < max(least, count / 4):
            spare = longest[self._rng.permutation(len(longest))[: count - len(atoms)]]
            spare += 1e-12 * self._rng.normal(size=spare.shape)  # a row may be all zeros
            atoms = np.vstack([atoms, unit_rows(spare)])
        return atoms

    def doubt(self, atoms: np.ndarray, coding: Coding) -> Doubt | None:
        count, size = self._samples.shape
        # A sample tells of the atoms only what its own coefficients cannot take up.
        too_few = count * (size - self._sparsity) < 2 * len(atoms) * (size - 1)
        if too_few or np.abs(np.triu(atoms @ atoms.T, 1)).max() > _TWINS:
            return Doubt.UNDETERMINED
        if self._lacks_atoms(coding) or self._leaves_clusters(coding):
            return Doubt.PATTERN
        return Doubt.NOISE if self._error(coding) > 0.5 else None

    def _leaves_clusters(self, coding: Coding) -> bool:
        """Whether the residuals point the same ways more often than noise would."""
        usual_length = self._norm / np.sqrt(len(self._samples))
        if is_negligible(np.median(coding.misfits), usual_length, self._tol):
            return False
        rows = coding.residuals[coding.misfits > 0]
        rows = unit_rows(rows[self._rng.permutation(len(rows))[:500]])
        found, by_chance = (
            np.sum(np.triu(each @ each.T, 1) ** 4)
            for each in (rows, with_random_signs(rows, self._rng))
        )
        return bool(found > ABOVE_CHANCE * by_chance)

    def _lacks_atoms(self, coding: Coding) -> bool:
        """Whether most samples fit so well that noise cannot explain the others."""
        lengths = np.linalg.norm(self._samples, axis=1)
        shares = coding.misfits[lengths > 0] / lengths[lengths > 0]
        return bool(
            len(shares)
            and np.mean(shares > max(30 * np.median(shares), 1e-3))
            > self._sparsity / self._n_atoms / 4
        )

    def _code(self, atoms: np.ndarray) -> Coding:
        # A wrong atom picks up about this much of a residual by chance.
        cut = min(4 / np.sqrt(atoms.shape[1]), 0.4)
        return sparse_code(self._samples, atoms, self._sparsity, cut)

    def _error(self, coding: Coding) -> float:
        return float(np.linalg.norm(coding.misfits) / self._norm)


def _refit(atoms: np.ndarray, coding: Coding, robust: bool) -> np.ndarray:
    """Least squares for the atoms.

    If `robust`, samples that were coded far worse than most count less. That removes the last of
    the error, but any earlier it would hide the very samples that show an atom to be wrong.
    """
    usual = (3 * np.median(coding.misfits) if robust else coding.misfits.max()) + 1e-9
    weights = (usual / np.maximum(coding.misfits, usual)) ** 2
    weighted = coding.codes.multiply(weights[:, None]).T.tocsr()
    gram = (weighted @ coding.codes).toarray()
    gram += np.diag(1e-6 * gram.diagonal() + 1e-30)  # an unused atom stays where it is
    step = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), weighted @ coding.residuals)
    return unit_rows(atoms + step)


def _most_useful(atoms: np.ndarray, coding: Coding, count: int) -> np.ndarray:
    """The `count` atoms that matter to the most samples, however weak their coefficients."""
    codes = coding.codes.tocoo()
    shares = codes.data**2 / (codes.data**2 + coding.misfits[codes.row] ** 2 + 1e-12)
    use = np.bincount(codes.col, shares, len(atoms))
    likeness = (atoms @ atoms.T) ** 2 - np.eye(len(atoms))
    kept = np.ones(len(atoms), bool)
    while kept.sum() > count:
        # An atom with a near twin is hardly needed, until that twin has gone.
        need = use * (1 - likeness[:, kept].max(axis=1))
        kept[np.where(kept, need, np.inf).argmin()] = False
    return atoms[kept]


def _checked_start(start: ArrayLike, shape: tuple[int, int]) -> np.ndarray:
    start = as_floats(start, "start", 2)
    check_finite(start, "start")
    if start.shape != shape or not start.any(axis=0).all():
        raise ValueError(f"start must have the shape {shape} and no column of zeros.")
    return unit_rows(np.array(start.T, np.float64, order="C"))
