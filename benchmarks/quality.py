"""Score masks and plates on a folder of labelled clips, beside three classic methods.

    python benchmarks/quality.py FOLDER [--sheet sheet.jpg] [--no-peers] [--scale 4] [--joined]
        [--coefficients constant|pca] [--jaccard]

Each subfolder holds `clip.mp4`, `truth.npz` (`labels`: frames x height x width, CDnet's codes) and
perhaps `plate.png`. Cleanplate is scored through its exported `mask` and `plate`.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import fbpca
import numpy as np
from rich.console import Console
from rich.table import Table

import cleanplate
import rpca_core
from cleanplate.separation.background import fit

FOREGROUND, BACKGROUND = 255, (0, 50)
CELL = (320, 240)


def decoded(path: Path, pixels: str = "bgr24") -> Iterator[np.ndarray]:
    with av.open(path) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format=pixels)


def write_clip(path: Path, frames: Iterable[np.ndarray], size: tuple[int, int]) -> Path:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "12", "preset": "superfast"})
        stream.cctx.width, stream.cctx.height = size
        for frame in frames:
            frame = cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode())
    return path


def labels_of(clip: Path) -> np.ndarray:
    return np.load(clip / "truth.npz")["labels"]


def f_measure(masks: Iterable[np.ndarray], labels: np.ndarray) -> float:
    """Masks are 8-bit, cut at mid-grey."""
    flagged = np.zeros(256, int)
    for mask, truth in zip(masks, labels, strict=True):
        mask = cv2.resize(mask, truth.shape[::-1], interpolation=cv2.INTER_AREA)
        flagged += np.bincount(truth[mask >= 128], minlength=256)
    hits, false = flagged[FOREGROUND], flagged[list(BACKGROUND)].sum()
    return 2 * hits / (hits + false + np.count_nonzero(labels == FOREGROUND))


def jaccard(masks: Iterable[np.ndarray], labels: np.ndarray) -> float:
    """DAVIS's J: the mean over all frames but the first and the last."""
    overlaps = []
    for mask, truth in zip(masks, labels, strict=True):
        found = cv2.resize(mask, truth.shape[::-1], interpolation=cv2.INTER_AREA) >= 128
        either = (found & np.isin(truth, BACKGROUND)) | (truth == FOREGROUND)
        overlaps.append((found & (truth == FOREGROUND)).sum() / either.sum() if either.any() else 1)
    return float(np.mean(overlaps[1:-1]))


def plate_error(plate: np.ndarray, clip: Path) -> float:
    """AGE: the mean absolute difference in grey levels, where the true plate is known."""
    if not (clip / "plate.png").exists():
        return np.nan
    truth = cv2.cvtColor(cv2.imread(clip / "plate.png", cv2.IMREAD_UNCHANGED), cv2.COLOR_BGR2BGRA)
    plate = cv2.resize(plate, truth.shape[1::-1], interpolation=cv2.INTER_AREA)
    greys = (cv2.cvtColor(image[..., :3], cv2.COLOR_BGR2GRAY) for image in (plate, truth))
    return float(cv2.absdiff(*greys)[truth[..., 3] > 0].mean())


def tidied(mask: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(cv2.medianBlur(mask, 5), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))


def score_peers(
    clip: Path, labels: np.ndarray, measure: Callable
) -> dict[str, tuple[float, float]]:
    frames = list(decoded(clip / "clip.mp4"))
    median = np.median(frames[:: max(1, len(frames) // 200)], axis=0).astype(np.uint8)
    masks = (cv2.compare(cv2.absdiff(f, median).max(axis=2), 30, cv2.CMP_GT) for f in frames)
    scores = {"Median": (measure(map(tidied, masks), labels), plate_error(median, clip))}
    for name, model in (
        ("KNN", cv2.createBackgroundSubtractorKNN()),
        ("MOG2", cv2.createBackgroundSubtractorMOG2()),
    ):
        masks = (cv2.compare(model.apply(frame), 255, cv2.CMP_EQ) for frame in frames)
        score = measure(map(tidied, masks), labels)
        scores[name] = score, plate_error(model.getBackgroundImage(), clip)
    return scores


def sheet_row(result: cleanplate.Separation, labels: np.ndarray) -> np.ndarray:
    """Frame, background, matte and errors (red: false, blue: missed) at a busy moment."""
    amounts = np.array([np.count_nonzero(truth == FOREGROUND) for truth in labels])
    busy = np.flatnonzero(amounts)
    index = int(busy[np.argsort(amounts[busy])[len(busy) * 3 // 4]]) if len(busy) else 0
    layers, truth = result.frame(index), labels[index]
    mask = cv2.resize(layers.matte, truth.shape[::-1], interpolation=cv2.INTER_AREA) >= 128
    errors = np.zeros((*truth.shape, 3), np.uint8)
    errors[mask] = 160
    errors[mask & np.isin(truth, BACKGROUND)] = 255, 40, 40
    errors[~mask & (truth == FOREGROUND)] = 40, 120, 255
    cells = layers.frame, layers.background, cv2.merge([layers.matte] * 3), errors
    return np.hstack([cv2.resize(cell, CELL, interpolation=cv2.INTER_AREA) for cell in cells])


def compare(clips: list[Path], options: argparse.Namespace, scratch: Path) -> Table:
    rows, sheet = {}, []
    measure, letter = (jaccard, "J") if options.jaccard else (f_measure, "F")
    for clip in clips:
        labels, video = labels_of(clip), clip / "clip.mp4"
        if options.scale != 1:
            size = labels.shape[2] * options.scale, labels.shape[1] * options.scale
            video = write_clip(scratch / "scaled.mp4", decoded(video), size)
        with cleanplate.separate(video) as result:
            files = result.export(scratch, ["mask", "plate"], overwrite=True)
            sheet.append(sheet_row(result, labels))
        own = measure(decoded(files["mask"], "gray"), labels)
        rows[clip.name] = {"Cleanplate": (own, plate_error(cv2.imread(files["plate"]), clip))}
        if options.peers:
            rows[clip.name] |= score_peers(clip, labels, measure)
    if options.sheet:
        cv2.imwrite(options.sheet, np.vstack(sheet)[..., ::-1])

    methods = list(next(iter(rows.values())))
    counted = [list(scores.values()) for scores in rows.values()]
    rows["Mean"] = dict(
        zip(methods, np.ma.masked_invalid(counted).mean(0).filled(np.nan), strict=True)
    )
    table = Table("Clip", *(f"{m} {letter}" for m in methods), *(f"{m} AGE" for m in methods))
    for name, scores in rows.items():
        masks, plates = zip(*scores.values(), strict=True)
        errors = ("" if np.isnan(error) else f"{error:.1f}" for error in plates)
        table.add_row(name, *(f"{score:.3f}" for score in masks), *errors)
    return table


def compare_joined(clips: list[Path], scratch: Path) -> Table:
    """Join each clip to the next of the same size, and score the two halves."""
    table = Table("First", "F", "Second", "F", "Cuts found", "True cut")
    waiting: dict[tuple[int, ...], Path] = {}
    for second in clips:
        shape = labels_of(second).shape[1:]
        if first := waiting.get(shape):
            frames = chain(decoded(first / "clip.mp4"), decoded(second / "clip.mp4"))
            with cleanplate.separate(
                write_clip(scratch / "two.mp4", frames, shape[::-1])
            ) as result:
                masks = decoded(result.export(scratch, ["mask"], overwrite=True)["mask"], "gray")
            cells = []
            for clip in first, second:
                labels = labels_of(clip)
                cells += clip.name, f"{f_measure(islice(masks, len(labels)), labels):.3f}"
            table.add_row(*cells, str(result.cuts), str(len(labels_of(first))))
        waiting[shape] = second
    return table


def replace_the_solver(coefficients: str) -> None:
    """Leave the pipeline as it is, but for where each frame's coefficients come from."""

    def plain_pca(matrix: np.ndarray, _rank: None, *, max_rank: int, **_: object) -> object:
        means = np.ma.masked_invalid(matrix).mean(axis=1, keepdims=True).filled(0)
        left, values, right = fbpca.pca(np.where(np.isnan(matrix), means, matrix), max_rank, True)
        factors = {"left": left, "singular_values": values, "right": right, "spectrum": values}
        return SimpleNamespace(rank=len(values), history=(), doubt=None, **factors)

    if coefficients == "pca":
        np.random.seed(0)  # fbpca takes no other
        rpca_core.altproj = plain_pca
    else:
        fit.with_tint = lambda found, _: np.ones((len(found), 1), np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="CLIP", help="score just these subfolders")
    parser.add_argument("--sheet", type=Path, help="write a contact sheet to this picture")
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--scale", type=int, default=1, help="enlarge the clips first")
    parser.add_argument("--joined", action="store_true", help="score clips joined end to end")
    parser.add_argument("--coefficients", choices=["constant", "pca"], help="not by robust PCA")
    parser.add_argument("--jaccard", action="store_true", help="score J instead of F")
    options = parser.parse_args()
    if options.coefficients:
        replace_the_solver(options.coefficients)
    clips = sorted(truth.parent for truth in options.folder.glob("*/truth.npz"))
    clips = [clip for clip in clips if not options.only or clip.name in options.only]
    if not clips:
        parser.error(f"{options.folder} has no subfolder with a truth.npz")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        table = (
            compare_joined(clips, scratch) if options.joined else compare(clips, options, scratch)
        )
    Console(width=160, markup=False).print(table)


if __name__ == "__main__":
    main()
