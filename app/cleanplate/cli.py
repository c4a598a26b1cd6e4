"""The `cleanplate` command. It loads nothing heavy until there is work to do."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any
lazy from importlib import metadata

import typer

from cleanplate.errors import CleanplateError
from cleanplate.export.kinds import DEFAULT_KINDS, KINDS, chosen_kinds
from cleanplate.job import STOP_SIGNALS
from cleanplate.settings import Settings
lazy from cleanplate import console, gui
lazy from cleanplate.batch import Batch
lazy from cleanplate.export import check_outputs
lazy from cleanplate.settings_file import load_settings, save_settings

_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130
_DEFAULTS = Settings()
_KINDS_HELP = "\b\nKinds of export:\n" + "\n".join(
    f"  {kind.name:14}{kind.description}" for kind in KINDS.values()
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


def _option(name: str, metavar: str | None, help: str, *aliases: str) -> Any:
    return typer.Option(
        name, *aliases, metavar=metavar, help=help, show_default=False, readable=False
    )


def _paths(metavar: str, help: str) -> Any:
    # An unreadable input is reported like any other bad one, and does not stop the rest.
    return typer.Argument(metavar=metavar, help=help, show_default=False, readable=False)


def window(
    files: Annotated[list[Path] | None, _paths("FILE", "Clips to open.")] = None,
    version: Annotated[bool, _option("--version", None, "Show the version and exit.")] = False,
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
    raise typer.Exit(gui.run(files or []))


def separate(
    context: typer.Context,
    inputs: Annotated[
        list[Path] | None, _paths("INPUT", "Videos, folders of photos or TIFF stacks.")
    ] = None,
    output: Annotated[
        Path, _option("--output", "DIR", "The folder to write to. Default: this one.", "-o")
    ] = Path(),
    export: Annotated[
        list[str] | None,
        _option(
            "--export", "KIND,...", f"What to write, or all. Default: {','.join(DEFAULT_KINDS)}."
        ),
    ] = None,
    overwrite: Annotated[bool, _option("--overwrite", None, "Replace existing outputs.")] = False,
    sensitivity: Annotated[
        float | None,
        _option(
            "--sensitivity",
            "0-100",
            f"Higher finds fainter things. Default: {_DEFAULTS.sensitivity}.",
        ),
    ] = None,
    smallest_object: Annotated[
        float | None,
        _option("--smallest-object", "PIXELS", "Drop things smaller than this across."),
    ] = None,
    edge_softness: Annotated[
        float | None,
        _option(
            "--edge-softness", "PIXELS", f"0 (hard) to 20. Default: {_DEFAULTS.edge_softness}."
        ),
    ] = None,
    keep_shadows: Annotated[
        bool | None,
        _option(
            "--keep-shadows/--no-keep-shadows", None, "Count shadows as foreground. Default: no."
        ),
    ] = None,
    ignored_regions: Annotated[
        list[str] | None,
        _option(
            "--ignore",
            "L,T,R,B",
            "A rectangle that is never foreground: left, top, right and bottom as shares of the "
            "picture, such as 0,0,1,0.1. May be repeated.",
        ),
    ] = None,
    steadying: Annotated[
        bool | None, _option("--steadying/--no-steadying", None, "Undo camera shake. Default: yes.")
    ] = None,
    start: Annotated[
        str | None, _option("--start", "TIME", "Begin here, such as 90 or 1:30.")
    ] = None,
    end: Annotated[str | None, _option("--end", "TIME", "Stop just before here.")] = None,
    background_image: Annotated[
        Path | None, _option("--background-image", "FILE", "A picture of the empty scene.")
    ] = None,
    background_stretch: Annotated[
        str | None, _option("--background-stretch", "FROM,TO", "Times between which it is empty.")
    ] = None,
    quality: Annotated[
        str | None, _option("--quality", "LEVEL", "draft, standard (the default) or best.")
    ] = None,
    backdrop: Annotated[
        str | None,
        _option("--backdrop", "WHAT", "For composite: blur (the default), a colour or an image."),
    ] = None,
    rank: Annotated[
        int | None, _option("--rank", "N", "Advanced: the background's rank. Default: found.")
    ] = None,
    solver_size: Annotated[
        int | None,
        _option(
            "--solver-size", "N", f"Advanced: solve at N x N. Default: {_DEFAULTS.solver_size}."
        ),
    ] = None,
    settings_file: Annotated[
        Path | None, _option("--settings", "FILE", "Start from a TOML file; options override it.")
    ] = None,
    save_to: Annotated[
        Path | None, _option("--save-settings", "FILE", "Save the settings. Needs no input.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Inputs at once. Default: enough to fill the cores."),
    ] = None,
    as_json: Annotated[bool, _option("--json", None, "Print the results as JSON.")] = False,
    quiet: Annotated[bool, _option("--quiet", None, "Show only errors and notes.", "-q")] = False,
) -> None:
    """Separate each input and write the results as STEM_KIND files."""
    inputs = inputs or []
    try:
        if not inputs and not save_to:
            raise CleanplateError("Name at least one video, folder of photos or TIFF stack.")
        settings = _settings(settings_file, context.params)
        kinds = [kind.name for kind in chosen_kinds(export or DEFAULT_KINDS)]
        if backdrop and "composite" not in kinds and inputs:
            raise CleanplateError("--backdrop is for the composite video: add --export composite.")
        if save_to:
            _save(settings, save_to, inputs, overwrite)
    except CleanplateError as error:
        console.say(f"Error: {error}")
        raise typer.Exit(_MISUSED) from None

    batch = Batch(inputs, output, kinds, settings, overwrite=overwrite)
    with _on_interrupt(batch.cancel), console.Display(quiet=quiet) as display:
        batch.run(display.progress, display.finish, jobs)
    display.summarise(batch.tasks)
    if as_json:
        console.print_json(batch.tasks)
    statuses = {task.status for task in batch.tasks}
    raise typer.Exit(_INTERRUPTED if "cancelled" in statuses else _FAILED * ("failed" in statuses))


def _settings(file: Path | None, options: dict[str, Any]) -> Settings:
    names = (field.name for field in fields(Settings))
    given = {name: options[name] for name in names if options[name] not in (None, (), [])}
    if "ignored_regions" in given:
        given["ignored_regions"] = [_numbers(text) for text in given["ignored_regions"]]
    if "background_stretch" in given:
        given["background_stretch"] = given["background_stretch"].replace("-", ",").split(",")
    if given.keys() & {"background_image", "background_stretch"}:  # either one replaces the file's
        given = {"background_image": None, "background_stretch": None} | given
    return replace(load_settings(file) if file else _DEFAULTS, **given)


def _numbers(text: str) -> list[float]:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise CleanplateError(
            f"--ignore takes four numbers from 0 to 1, such as 0,0,1,0.1, not {text!r}."
        ) from None
    return [left, top, right, bottom]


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
