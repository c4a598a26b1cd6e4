"""Time whole runs of Cleanplate beside their peers, and print the tables of docs/speed.md.

    python benchmarks/speed.py CLIP [PART...]

CLIP is any footage from a fixed camera; it is scaled, looped and given grain as needed. The parts
are peers, unchanged (for any camera), length, sizes, settings, files and solvers, and all are run
by default. Needs Unix.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path

import av
import cv2
import numpy as np
from video_peers import decoded

HERE = Path(__file__).parent
COMMAND = sys.executable, "-m", "cleanplate"

Command = tuple[object, ...]


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: bytes

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def run(*command: object) -> Run:
    """Started by a bare interpreter, since a child's peak memory starts from its parent's."""
    meter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-Sc", meter, *map(str, command)], capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Run(time.perf_counter() - began, int(done.stderr.split()[-1]) / unit, done.stdout)


def medians(*commands: Command) -> list[Run]:
    """Of three rounds, so that a slow spell of the machine falls on all the commands alike."""
    rounds = [[run(*command) for command in commands] for _ in range(3)]
    return [sorted(runs, key=lambda each: each.seconds)[1] for runs in zip(*rounds, strict=True)]


@dataclass
class Bench:
    footage: Path
    folder: Path

    def clip(self, height: int, count: int, *, grain: bool = True, shake: bool = False) -> Path:
        path = self.folder / f"{height}-{count}-{grain}-{shake}.mp4"
        if path.exists():
            return path
        width, random = height * 16 // 9 // 2 * 2, np.random.default_rng(0)
        speckle = random.normal(0, 2, (height * 3 // 2 + 500, width)).round().astype(np.int16)
        with av.open(path, "w") as container:
            stream = container.add_stream("libx264", 25, {"preset": "veryfast", "crf": "20"})
            stream.cctx.width, stream.cctx.height, stream.cctx.thread_type = width, height, "AUTO"
            for frame in islice(chain.from_iterable(map(decoded, repeat(self.footage))), count):
                planes = frame.to_ndarray(width=width, height=height, format="yuv420p")
                if shake:
                    shift = random.integers(0, height // 100, 2)
                    planes[:height] = np.roll(planes[:height], shift, (0, 1))
                if grain:
                    noise = speckle[random.integers(500) :][: len(planes)]
                    planes = cv2.add(planes, noise, dtype=cv2.CV_8U)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
            container.mux(stream.encode())
        return path

    def export(self, *arguments: object) -> Command:
        return *COMMAND, "separate", *arguments, "-o", self.folder, "--overwrite"

    def separate(self, *arguments: object) -> Run:
        return medians(self.export(*arguments))[0]

    def job(self, name: str, clip: Path) -> Command:
        return sys.executable, HERE / "video_peers.py", name, clip, self.folder


def peers(bench: Bench) -> Iterator[str]:
    clip = bench.clip(1080, 600)
    yield "600 frames of 1080p | Time | OpenCV MOG2 | Ratio"
    *exports, codecs = medians(
        bench.export(clip, "--export", "background,foreground"),
        bench.job("mog2_export", clip),
        bench.job("codecs_alone", clip),
    )
    (ours, theirs), floor = (each.seconds for each in exports), float(codecs.output)
    yield f"Export background and foreground | {ours:.1f} s | {theirs:.1f} s | {theirs / ours:.2f}x"
    yield f"One decode and MOG2's two encodes alone | {floor:.1f} s | | {theirs / floor:.2f}x"
    jobs = (bench.job(job, clip) for job in ("cleanplate_masks", "mog2_masks", "decode_only"))
    ours, theirs, decode = (each.seconds for each in medians(*jobs))
    yield f"Full-size masks in Python | {ours:.1f} s | {theirs:.1f} s | {theirs / ours:.2f}x"
    yield f"Two decodes alone | {2 * decode:.1f} s | | {theirs / decode / 2:.2f}x"


def unchanged(bench: Bench) -> Iterator[str]:
    """For footage from a moving camera."""
    export = bench.export(bench.footage, "--export", "background,foreground")
    ours, theirs = medians(export, bench.job("mog2_export", bench.footage))
    yield "The clip as it is | Time and peak memory | OpenCV MOG2 | Ratio"
    ratio = theirs.seconds / ours.seconds
    yield f"Export background and foreground | {ours} | {theirs.seconds:.1f} s | {ratio:.2f}x"


def length(bench: Bench) -> Iterator[str]:
    short, long = (bench.clip(720, count, grain=False) for count in (1150, 11500))
    short, long = bench.separate(short), run(*bench.export(long))
    yield "720p | Time and peak memory"
    yield f"46 s | {short}"
    yield f"Ten times as long | {long}"
    yield f"Ratio | {long.seconds / short.seconds:.1f}x, {long.megabytes / short.megabytes:.2f}x"


def sizes(bench: Bench) -> Iterator[str]:
    yield "Default export | Time and peak memory"
    yield f"`cleanplate --help` | {run(*COMMAND, '--help').seconds:.2f} s"
    for height, count in (240, 50), (720, 50), (1080, 50), (240, 600), (1080, 3100), (2160, 190):
        clip = bench.clip(height, count, grain=count < 1000)
        result = bench.separate(clip) if count < 1000 else run(*bench.export(clip))
        yield f"{count} frames of {height}p | {result}"


def settings(bench: Bench) -> Iterator[str]:
    shapes = (240, 300), (1080, 100), (2160, 30)
    yield "Default export | " + " | ".join(f"{count} frames of {h}p" for h, count in shapes)
    for name, shake, options in (
        ("Defaults", False, []),
        ("`--no-steadying`", False, ["--no-steadying"]),
        ("A shaking camera", True, []),
        ("`--keep-shadows`", False, ["--keep-shadows"]),
        ("`--edge-softness 20`", False, ["--edge-softness", 20]),
    ):
        runs = (bench.separate(bench.clip(*shape, shake=shake), *options) for shape in shapes)
        yield " | ".join([name, *(f"{each.seconds:.1f} s" for each in runs)])
    cells = []
    for shape in shapes:
        copies = [bench.folder / f"copy-{shape[0]}-{i}.mp4" for i in range(4)]
        for copy in copies:
            os.link(bench.clip(*shape), copy)
        cells.append(f"{bench.separate(*copies).seconds / 4:.1f} s")
    yield " | ".join(["Each of a batch of four", *cells])


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed copy has its bytecode
    tables = {table.__name__: table for table in (peers, unchanged, length, sizes, settings)}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(sys.argv[1]), Path(folder))
        run(*bench.export(bench.clip(720, 50)))  # compiles, if this is a first run
        for part in sys.argv[2:] or [*tables, "files", "solvers"]:
            if part in tables:
                rows = tables[part](bench)
                heading = next(rows)
                print(f"\n| {heading} |\n{'|---' * (heading.count('|') + 1)}|")
                for row in rows:
                    print(f"| {row} |", flush=True)
            else:
                print(flush=True)
                subprocess.run([sys.executable, HERE / f"{part}.py"], check=True)


if __name__ == "__main__":
    main()
