"""Finding atoms as the clusters of samples that share one."""

import numpy as np

_DENSE = 0.6  # the share of pairs that are joined, in a cluster
_SAME_ATOM = 0.85  # the cosine
_MOST_MEMBERS = 40


def unit_rows(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def cluster_atoms(
    samples: np.ndarray, count: int, sharing: float, rng: np.random.Generator
) -> np.ndarray:
    """Up to `count` atoms, as rows, from edges at each sample (a row) in turn.

    Samples are joined if their cosine exceeds rho, which is set so that there are half as many
    edges as pairs that share an atom: `sharing` of all pairs. Those edges are mostly true.
    """
    samples = unit_rows(samples).astype(np.float32)
    some, others = rng.integers(len(samples), size=(2, 300))
    rho = min(np.quantile(np.abs(samples[some] @ samples[others].T), 1 - sharing / 2), 0.85)
    atoms = np.empty((0, samples.shape[1]), np.float32)
    for index, sample in enumerate(samples):
        joined = np.abs(samples @ sample) > rho
        joined[index] = False
        neighbours = samples[joined]
        # An edge that a known atom accounts for would only find that atom again.
        accounted = np.abs(neighbours @ atoms.T * (atoms @ sample)).max(axis=1, initial=0)
        open_edges = np.flatnonzero(accounted < rho / 2)
        if len(open_edges) == 0:
            continue
        partner = neighbours[rng.choice(open_edges)]
        common = neighbours[np.abs(neighbours @ partner) > rho][:_MOST_MEMBERS]
        cosines = common @ common.T
        if len(common) < 6 or np.mean(np.abs(cosines) > rho) < _DENSE + 1 / len(common):
            continue
        atom = unit_rows(np.linalg.eigh(cosines)[1][:, -1:].T @ common)
        atom = _sharpen(atom, samples, rho)
        if np.abs(atoms @ atom.T).max(initial=0) < _SAME_ATOM:
            atoms = np.vstack([atoms, atom])
            if len(atoms) == count:
                break
    return unit_rows(atoms.astype(np.float64))


def _sharpen(atom: np.ndarray, samples: np.ndarray, rho: float) -> np.ndarray:
    """Power steps on the samples joined to the atom. A blend of two atoms falls to one of them."""
    for _ in range(5):
        cosines = samples @ atom[0]
        joined = np.flatnonzero(np.abs(cosines) > rho)
        pulls = np.square(cosines[joined]) * cosines[joined]
        atom = unit_rows((pulls @ samples[joined])[None] + 1e-6 * atom)
    return atom
