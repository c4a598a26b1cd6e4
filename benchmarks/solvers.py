"""Time rpca_core beside its peers, at equal error, on planted problems.

    python benchmarks/solvers.py [robust] [completion] [scaling] [dictionary]

The peers come with the `bench` extra. rpca_core runs at its defaults. Each peer gets the cheapest
of a ladder of settings that reaches the target error, and only that run is timed.
"""

import argparse
import contextlib
import io
import time
import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from rich.console import Console
from rich.table import Table

import rpca_core
from rpca_core import planted
from rpca_core._linalg.factors import Factors


class Timing(NamedTuple):
    solver: str
    seconds: float
    error: float


Comparisons = Iterator[tuple[str, list[Timing]]]


def measure(
    solver: str, ladder: Sequence[Callable[[], Any]], score: Callable[[Any], float], target: float
) -> Timing:
    """The best of a few runs of the first rung that reaches the target, or else of the last."""

    @cache
    def run(rung: int) -> tuple[float, float]:
        seconds, answer = timed(ladder[rung])
        return seconds, score(answer)

    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        rung = bisect_left(range(len(ladder) - 1), True, key=lambda at: run(at)[1] <= target)
        seconds, error = run(rung)
        times = [seconds]
        while len(times) < 9 and sum(times) < 3:
            times.append(timed(ladder[rung])[0])
    return Timing(solver, min(times), error)


def timed(solve: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = solve()
    return time.perf_counter() - start, answer


def ours(solve: Callable[[], Any], score: Callable[[Any], float]) -> Timing:
    solve()  # compiles
    return measure("rpca_core", [solve], score, np.inf)


def installed(package: str) -> bool:
    if find_spec(package) is None:
        Console(stderr=True).print(f"Left out {package}, which is not installed.")
    return find_spec(package) is not None


def accelerated_altproj(M: np.ndarray, rank: int, tol: float) -> np.ndarray:
    from rpca import RobustPCA

    fit = RobustPCA(rank + 1, tol=tol, verbose=False).fit(M)  # it takes the mean out first
    return fit.low_rank_ + fit.mean_


def convex_pursuit(M: np.ndarray, tol: float) -> np.ndarray:
    from pyrpca import rpca_pcp_ialm

    return rpca_pcp_ialm(M, 1 / np.sqrt(max(M.shape)), tol=tol, verbose=False)[0]


def robust() -> Comparisons:
    """To 1e-5. Our time includes finding the rank, and forming L and S."""
    for shape, rank, convex in ((4096, 900), 2, True), ((2300, 2300), 5, False):
        M, truth = planted.robust_pca(shape, rank)
        score = partial(planted.error, truth=truth)
        timings = [ours(lambda M=M: rpca_core.altproj(M).low_rank, score)]
        if installed("rpca"):
            ladder = [partial(accelerated_altproj, M, rank, 10**-k) for k in np.arange(4, 8, 0.5)]
            timings.append(measure("rpca", ladder, score, 1e-5))
        if convex and installed("pyrpca"):
            ladder = [partial(convex_pursuit, M, tol) for tol in (1e-5, 1e-6, 1e-7)]
            timings.append(measure("pyrpca", ladder, score, 1e-5))
        yield f"Robust PCA, {shape[0]} x {shape[1]}, rank {rank}", timings


def collective_als(entries: Any, rank: int, cg: bool, rounds: int) -> tuple[np.ndarray, ...]:
    from cmfrec import CMF

    plain = {"user_bias": False, "item_bias": False, "center": False, "use_float": False}
    fit = CMF(k=rank, lambda_=1e-12, niter=rounds, use_cg=cg, verbose=False, **plain).fit(entries)
    return fit.A_, fit.B_.T


def our_completion(entries: Any, rank: int) -> tuple[np.ndarray, np.ndarray]:
    fit = rpca_core.complete(entries, rank)
    return fit.left * fit.singular_values, fit.right


def product_error(truth: Factors, factors: tuple[np.ndarray, np.ndarray]) -> float:
    return Factors.of_product(*factors).distance(truth) / truth.norm


def completion() -> Comparisons:
    """To 1e-7, which is what our default reaches."""
    for shape, rank, count in (
        ((400, 300), 3, 36_000),
        ((2000, 2000), 10, 400_000),
        ((20_000, 10_000), 5, 2_000_000),
    ):
        entries, truth = planted.completion(shape, rank, count)
        score = partial(product_error, truth)
        timings = [ours(partial(our_completion, entries, rank), score)]
        for cg in (True, False) if installed("cmfrec") else ():
            ladder = [partial(collective_als, entries, rank, cg, n) for n in range(6, 22)]
            timings.append(measure(f"cmfrec, {'CG' if cg else 'Cholesky'}", ladder, score, 1e-7))
        yield f"Completion, {shape[0]} x {shape[1]}, rank {rank}, {count:,} entries", timings


def scaling() -> Comparisons:
    """Completion with 100 entries in each row, as the matrix grows."""
    for side in 1000, 10_000, 100_000:
        entries, truth = planted.completion((side, side), 5, 100 * side)
        timing = ours(partial(our_completion, entries, 5), partial(product_error, truth))
        yield f"Completion, {side} x {side}, rank 5, {entries.nnz:,} entries", [timing]


def dictionary() -> Comparisons:
    """The peers never find every atom, nor any exactly, so they stop at nine in ten within 0.1."""
    Y, truth = planted.sparse_coding(100, 200, 6000, 3)

    def score(found: np.ndarray) -> float:
        return np.quantile(planted.atom_errors(found, truth), 0.9)

    def learn(learner: type, **options: Any) -> np.ndarray:
        return learner(200, alpha=0.5, random_state=0, **options).fit(Y.T).components_.T

    timings = [ours(lambda: rpca_core.learn_dictionary(Y, 200, 3).dictionary, score)]
    if installed("sklearn"):
        from sklearn.decomposition import DictionaryLearning, MiniBatchDictionaryLearning

        online = {"fit_algorithm": "cd", "tol": 0, "max_no_improvement": None}
        for learner, options in (
            (MiniBatchDictionaryLearning, online),
            (DictionaryLearning, {"fit_algorithm": "cd"}),
        ):
            ladder = [partial(learn, learner, max_iter=n, **options) for n in range(1, 17)]
            timings.append(measure(learner.__name__, ladder, score, 0.1))
    yield "Dictionary, 100 x 200, 6,000 samples, 3-sparse", timings


BENCHMARKS = {run.__name__: run for run in (robust, completion, scaling, dictionary)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(BENCHMARKS))
    parts = parser.parse_args().parts or BENCHMARKS
    if unknown := set(parts) - set(BENCHMARKS):
        parser.error(f"no such part: {', '.join(unknown)}")
    table = Table("Problem", "Solver", "Seconds", "Error", "Against ours")
    for part in parts:
        for problem, timings in BENCHMARKS[part]():
            for index, (solver, seconds, error) in enumerate(timings):
                ratio = f"{seconds / timings[0].seconds:.1f}x" if index else ""
                cells = solver, f"{seconds:.4f}", f"{error:.0e}", ratio
                table.add_row("" if index else problem, *cells)
    Console(width=130).print(table)


if __name__ == "__main__":
    main()
