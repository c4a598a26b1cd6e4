"""What the command shows. Messages and progress go to stderr; only JSON goes to stdout."""

import json
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Self

from rich import progress as bars
from rich.console import Console

from cleanplate.api.batch import Task
from cleanplate.core.job import Progress

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def say(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def note(message: str) -> None:
    say(f"Note: {message}")


class Display:
    """A bar for each running input on a terminal, and a line or two for each that ends."""

    def __init__(self, *, quiet: bool) -> None:
        self._quiet = quiet
        self._bars = bars.Progress(
            bars.TextColumn("{task.fields[name]}", style="bold", markup=False),
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(compact=True),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
            disable=quiet or not sys.stderr.isatty(),
        )
        self._shown: dict[Task, tuple[bars.TaskID, Progress]] = {}
        self._announced: set[str] = set()

    def __enter__(self) -> Self:
        if not self._bars.disable:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def progress(self, task: Task, progress: Progress) -> None:
        if self._bars.disable:
            if "first run" in progress.step and progress.step not in self._announced:
                self._announced.add(progress.step)
                self._inform(f"{progress.step}...")
            return
        if task in self._shown and _starts_again(self._shown[task][1], progress):
            self._remove_bar(task)
        if task in self._shown:
            bar = self._shown[task][0]
        else:
            total = None if progress.fraction is None else 1
            bar = self._bars.add_task(progress.step, total=total, name=_printable(task.input.name))
        self._shown[task] = bar, progress
        self._bars.update(bar, description=progress.step, completed=progress.fraction)

    def finish(self, task: Task) -> None:
        self._remove_bar(task)
        if task.error:
            say(f"Error: {task.error}")
        if task.status == "done":
            self._inform(f"{task.input}: {task.frames} frames in {task.seconds:.1f} s")
            for path in task.outputs.values():
                self._inform(f"  {path}")
        for text in task.notes:
            note(text if task.input.name in text else f"{task.input.name}: {text}")

    def summarise(self, tasks: Sequence[Task]) -> None:
        counts = Counter(task.status for task in tasks)
        if len(tasks) > 1:
            failed = ", ".join(str(task.input) for task in tasks if task.error)
            ending = f", {counts['failed']} failed: {failed}" if failed else "."
            self._inform(f"{counts['done']} of {len(tasks)} done{ending}")
        if counts["cancelled"]:
            say("Stopped. Nothing unfinished was kept.")

    def _remove_bar(self, task: Task) -> None:
        if task in self._shown:
            self._bars.remove_task(self._shown.pop(task)[0])

    def _inform(self, message: str) -> None:
        if not self._quiet:
            say(message)


def print_json(tasks: Sequence[Task]) -> None:
    counts = Counter(task.status for task in tasks)
    totals = {status: counts[status] for status in ("done", "failed", "cancelled")}
    print(json.dumps({**totals, "results": list(map(asdict, tasks))}, indent=2, default=str))


def _starts_again(before: Progress, now: Progress) -> bool:
    if before.fraction is None or now.fraction is None:
        return before.fraction != now.fraction
    return now.fraction < before.fraction


def _printable(text: str) -> str:
    """A file's name must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)
