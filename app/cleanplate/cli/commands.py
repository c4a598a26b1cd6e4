"""The two commands: the window, and `separate`."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any
lazy from importlib import metadata

import typer

from cleanplate.cli.options import option, settings_from, with_setting_options
from cleanplate.core.errors import CleanplateError
from cleanplate.core.job import STOP_SIGNALS
from cleanplate.core.paths import expanded
from cleanplate.core.settings import Settings
from cleanplate.export.kinds import DEFAULT_KINDS, KINDS, chosen_kinds
lazy from cleanplate import gui
lazy from cleanplate.api.batch import Batch
lazy from cleanplate.api.inputs import find_inputs
lazy from cleanplate.cli import console
lazy from cleanplate.core.settings_file import save_settings
lazy from cleanplate.export import check_outputs

_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130
_KINDS_HELP = "\b\nKinds of export:\n" + "\n".join(
    f"  {kind.name:19}{kind.description}" for kind in KINDS.values()
)


def main() -> None:
    arguments = sys.argv[1:]
    is_command = arguments[:1] == ["separate"]
    # The numerical libraries make many lasting objects, which need no collecting meanwhile. The
    # command makes few cycles, so it can wait for more than its whole start makes.
    gc.set_threshold(500_000 if is_command else 50_000)
    atexit.register(gc.freeze)
    if is_command:
        # Whole frames are shared out between the cores, so these pools would only spin.
        for pool in "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
            os.environ.setdefault(pool, "1")
        _run(separate, "cleanplate separate", arguments[1:], epilog=_KINDS_HELP)
    else:
        _run(window, "cleanplate", arguments)


def _run(command: Callable[..., None], name: str, arguments: list[str], epilog: str = "") -> None:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    help_options = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
    app.command(epilog=epilog, context_settings=help_options)(command)
    app(arguments, prog_name=name)


def _paths(metavar: str, help: str) -> Any:
    # An unreadable input is reported like any other bad one, and does not stop the rest.
    return typer.Argument(metavar=metavar, help=help, show_default=False, readable=False)


def window(
    files: Annotated[list[Path] | None, _paths("FILE", "Clips to open.")] = None,
    version: Annotated[bool, option("--version", None, "Show the version and exit.")] = False,
) -> None:
    """Split a video into its background and what moves in front of it.

    \b
    cleanplate [FILE]...                    opens the window
    cleanplate separate INPUT... -o DIR     writes the files, with no window
    cleanplate separate --help              lists the options
    """
    if version:
        print(f"Cleanplate {metadata.version('cleanplate')}")
        return
    raise typer.Exit(gui.run([expanded(file) for file in files or []]))


@with_setting_options
def separate(
    inputs: Annotated[
        list[Path] | None, _paths("INPUT", "Videos, TIFF stacks, or folders of videos or photos.")
    ] = None,
    output: Annotated[
        Path, option("--output", "DIR", "The folder to write to. Default: this one.", "-o")
    ] = Path(),
    export: Annotated[
        list[str] | None,
        option(
            "--export", "KIND,...", f"What to write, or all. Default: {','.join(DEFAULT_KINDS)}."
        ),
    ] = None,
    overwrite: Annotated[bool, option("--overwrite", None, "Replace existing outputs.")] = False,
    settings_file: Annotated[
        Path | None, option("--settings", "FILE", "Start from a TOML file; options override it.")
    ] = None,
    save_to: Annotated[
        Path | None, option("--save-settings", "FILE", "Save the settings. Needs no input.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Inputs at once. Default: enough to fill the cores."),
    ] = None,
    as_json: Annotated[bool, option("--json", None, "Print the results as JSON.")] = False,
    quiet: Annotated[bool, option("--quiet", None, "Show only errors and notes.", "-q")] = False,
    **setting_options: Any,
) -> None:
    """Separate each input and write the results as STEM_KIND files."""
    named, output = [expanded(path) for path in inputs or []], expanded(output)
    inputs = find_inputs(named, output, console.note)
    try:
        if not inputs and not save_to:
            raise CleanplateError("Name at least one video, folder of photos or TIFF stack.")
        settings = settings_from(settings_file, setting_options)
        kinds = chosen_kinds(export or DEFAULT_KINDS)
        if setting_options["backdrop"] and inputs and not any(k.uses_backdrop for k in kinds):
            raise CleanplateError("--backdrop is for the composite video: add --export composite.")
        if save_to:
            _save(settings, expanded(save_to), named + inputs, overwrite)
    except CleanplateError as error:
        console.say(f"Error: {error}")
        raise typer.Exit(_MISUSED) from None

    names = [kind.name for kind in kinds]
    batch = Batch(inputs, output, names, settings, overwrite=overwrite, keep=named)
    with _on_interrupt(batch.cancel), console.Display(quiet=quiet) as display:
        batch.run(display.progress, display.finish, jobs)
    display.summarise(batch.tasks)
    if as_json:
        console.print_json(batch.tasks)
    statuses = {task.status for task in batch.tasks}
    raise typer.Exit(_INTERRUPTED if "cancelled" in statuses else _FAILED * ("failed" in statuses))


def _save(settings: Settings, path: Path, inputs: list[Path], overwrite: bool) -> None:
    check_outputs({"settings": path}, [*inputs, *settings.images], overwrite=overwrite)
    save_settings(settings, path)


@contextmanager
def _on_interrupt(cancel: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C and a polite kill stop the work cleanly. A second one does not wait for that."""

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        cancel()

    # One that was told to ignore hang-ups, as by nohup, goes on ignoring them.
    heeded = (s for s in STOP_SIGNALS if signal.getsignal(s) != signal.SIG_IGN)
    before = {s: signal.signal(s, handle) for s in heeded}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
