"""Redraw the experiments of the two talks as the plots in docs/rpca-experiments.md.

python benchmarks/talks.py [PLOT ...] [--mnist FILE] [--output FOLDER]
"""

import argparse
import gzip
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.datasets import load_digits

from rpca_core import altproj, complete, learn_dictionary, planted, retrieve_phase, sense
from rpca_core.planted import error

COMPLETION = "altmin", "stagewise-svp", "svp", "trace-norm"
TRIALS = 8


def panels(*titles: str, rows: int = 1) -> tuple[Figure, list[Axes]]:
    columns = len(titles) // rows
    figure, axes = plt.subplots(rows, columns, figsize=(4 * columns, 3.2 * rows), layout="tight")
    for panel, title in zip(axes.flat, titles, strict=True):
        panel.set_title(title, fontsize=10)
        panel.grid(alpha=0.3)
    return figure, list(axes.flat)


def draw(
    panel: Axes, xs: Sequence, value: Callable, methods: Sequence[str], **labels: object
) -> None:
    """One line of `value(method, x)` for each method."""
    for method, marker in zip(methods, "os^v", strict=False):
        ys = [value(method, x) for x in xs]
        panel.plot(xs, ys, marker=marker, fillstyle="none", markersize=5, label=method)
    panel.set(**labels)
    panel.legend(fontsize=8)


def seconds(solve: Callable[[], object]) -> float:
    start = time.perf_counter()
    solve()
    return time.perf_counter() - start


def convergence() -> Figure:
    """The true error, round by round."""
    figure, (robust, *completing) = panels(
        "Robust PCA, condition 10", "Completion, condition 1", "Completion, condition 100"
    )
    labels = {"xlabel": "round", "ylabel": "relative error", "yscale": "log", "ylim": (1e-9, 2)}
    M, truth = planted.robust_pca((200, 150), 3, condition=10)

    def robust_error(method: str, rounds: int) -> float:
        return error(altproj(M, 3, method=method, tol=1e-10, max_rounds=rounds).low_rank, truth)

    draw(robust, range(1, 26, 2), robust_error, ("stagewise", "fixed-rank", "convex"), **labels)

    def completion_error(condition: float, method: str, rounds: int) -> float:
        entries, truth = planted.completion((400, 300), 3, 36_000, condition=condition)
        result = complete(entries, 3, method=method, tol=1e-12, max_rounds=rounds)
        return error(result.low_rank, truth.dense())

    for panel, condition in zip(completing, (1, 100), strict=True):
        rounds = 1, 4, 8, 12, 20, 30, 45, 60, 80, 100
        draw(panel, rounds, partial(completion_error, condition), COMPLETION, **labels)
    return figure


def robust_trial(method: str, share: float, seed: int) -> float:
    M, truth = planted.robust_pca((100, 100), 3, outliers=share, seed=seed)
    return error(altproj(M, 3, method=method).low_rank, truth)


def completion_trial(method: str, count: int, seed: int) -> float:
    entries, truth = planted.completion((100, 100), 3, count, seed=seed)
    if min(len(np.unique(places)) for places in entries.coords) < 100:
        return np.inf  # a row or column has no entry
    return error(complete(entries, 3, method=method, max_rounds=500).low_rank, truth.dense())


def sensing_trial(method: str, count: int, seed: int) -> float:
    A, b, truth = planted.sensing((15, 20), 2, count, seed=seed)
    rounds = 150 if method == "altmin" else 700  # its rounds do more
    return error(sense(A, b, 2, method=method, max_rounds=rounds).low_rank, truth)


def phase_trial(start: str, ratio: float, seed: int) -> float:
    A, y, truth = planted.phase_retrieval(64, int(64 * ratio), seed=seed)
    result = retrieve_phase(A, y, start=start, attempts=1, seed=seed + TRIALS)
    return planted.signal_error(result.signal, truth)


def recovery() -> Figure:
    """How often the error falls under 0.001."""
    figure, axes = panels(
        "Robust PCA, 100 x 100, rank 3",
        "Completion, 100 x 100, rank 3",
        "Sensing, 15 x 20, rank 2",
        "Phase retrieval, 64 complex values",
        rows=2,
    )
    experiments = (
        (robust_trial, np.arange(1, 7) / 10, ("stagewise", "convex"), "share of outliers"),
        (completion_trial, range(900, 2900, 400), ("altmin", "svp", "trace-norm"), "entries"),
        (sensing_trial, range(70, 200, 25), ("altmin", "svp", "trace-norm"), "measurements"),
        (phase_trial, np.arange(2.5, 6.1, 0.5), ("spectral", "random"), "magnitudes per value"),
    )

    def rate(trial: Callable, method: str, x: float) -> float:
        return np.mean([trial(method, x, seed) < 1e-3 for seed in range(TRIALS)])

    for panel, (trial, xs, methods, name) in zip(axes, experiments, strict=True):
        draw(panel, xs, partial(rate, trial), methods, xlabel=name, ylabel="share recovered")
    return figure


def speed() -> Figure:
    """Time against size, non-convex beside convex."""
    figure, (robust, completing) = panels(
        "Robust PCA, rank 5, 10% outliers", "Completion, rank 5, 100 entries a row"
    )

    def robust_time(method: str, side: int) -> float:
        M = planted.robust_pca((side, side), 5)[0]
        return seconds(lambda: altproj(M, method=method).low_rank)

    def completion_time(method: str, side: int) -> float:
        entries = planted.completion((side, side), 5, 100 * side)[0]
        return seconds(lambda: complete(entries, 5, method=method))

    robust_time("stagewise", 100)  # compiles
    for method in COMPLETION:
        completion_time(method, 200)
    labels = {"xlabel": "rows and columns", "ylabel": "seconds", "xscale": "log", "yscale": "log"}
    draw(robust, (100, 200, 400, 1000), robust_time, ("stagewise", "convex"), **labels)
    draw(completing, (300, 600, 1200, 2400), completion_time, COMPLETION, **labels)
    return figure


def read_mnist(path: Path) -> np.ndarray:
    """The images of an IDX file, gzipped or not, or of Keras's mnist.npz."""
    if path.suffix == ".npz":
        return np.load(path)["x_train"]
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if data[:4] != b"\0\0\x08\x03":
        raise SystemExit(f"{path} is not an IDX file of images, such as train-images-idx3-ubyte.")
    return np.frombuffer(data, np.uint8, offset=16).reshape(np.frombuffer(data, ">u4", 3, 4))


def atoms(images: np.ndarray) -> Figure:
    """Atoms learnt from handwritten digits, and how well five of them rebuild a digit."""
    result = learn_dictionary(images.reshape(len(images), -1).T, 100, 5)
    figure, (sheet, curve) = panels("100 atoms, the most used first", "Five atoms for each digit")
    signs = np.where(result.codes.sum(axis=1) < 0, -1, 1)
    by_use = np.argsort(-np.count_nonzero(result.codes, axis=1))
    scaled = result.dictionary * signs / np.abs(result.dictionary).max(axis=0)
    tiles = scaled.T[by_use].reshape(10, 10, *images.shape[1:])
    tiles = np.pad(tiles, [(0, 0), (0, 0), (1, 1), (1, 1)])
    sheet.imshow(np.hstack(np.hstack(tiles)), cmap="RdGy", vmin=-1, vmax=1)
    sheet.set_axis_off()
    curve.plot([step.error for step in result.history])
    curve.set(xlabel="round", ylabel="relative error", ylim=(0, None))
    return figure


def digits() -> Figure:
    return atoms(load_digits().images)


def main() -> None:
    plots = {plot.__name__: plot for plot in (convergence, recovery, speed, digits)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("plots", nargs="*", metavar="PLOT", help=", ".join([*plots, "mnist"]))
    parser.add_argument("--mnist", type=Path, help="train-images-idx3-ubyte[.gz] or mnist.npz")
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "docs/images")
    options = parser.parse_args()
    if options.mnist:
        plots["mnist"] = partial(atoms, read_mnist(options.mnist))
    if unknown := set(options.plots) - set(plots):
        parser.error(f"no such plot, or it needs --mnist: {', '.join(unknown)}")
    options.output.mkdir(parents=True, exist_ok=True)
    for name in options.plots or plots:
        path = options.output / f"rpca-{name}.png"
        plots[name]().savefig(path, dpi=90)
        print(path)


if __name__ == "__main__":
    main()
