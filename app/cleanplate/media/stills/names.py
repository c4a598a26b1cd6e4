"""What the names of a folder's files say: their order, their channels and their frame numbers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

_STAINS = (
    "dapi|hoechst|[cegry]?[cgry]fp|fitc|tritc|txred|mcherry|tdtomato|cy[357]"
    "|bf|brightfield|dic|phase|red|green|blue"
)
# As microscopes' programs write them: Ch1, _ch00, C2-, t001c2, ChanA, _w1GFP, _DAPI_.
_CHANNEL_MARKS = [
    re.compile(rf"(?<![a-z]){mark}", re.IGNORECASE)
    for mark in (
        r"(?:channel|chan|ch)[ _-]?\d+",
        r"chan[a-d](?![a-z])",
        r"w\d(?!\d)[^_.]*",
        r"c[_=]?\d+",
        rf"(?:{_STAINS})(?![a-z])",
    )
]
_SLICE_MARK = re.compile(r"(?<![a-z])z[_=]?\d+", re.IGNORECASE)
_MOST_MARKS = 8  # more different ones than that number the frames


def numeric_order(file: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], file.name


def by_channel(files: Sequence[Path], *, are_stacks: bool) -> list[list[Path]]:
    """For each moment, its channels' files. A moment that lacks one of them is left out."""
    for mark in _CHANNEL_MARKS:
        moments = _grouped(files, mark)
        channels = {channel for moment in moments for channel in moment}
        whole = [moment for moment in moments if len(moment) == len(channels)]
        is_recording = len(whole) > max(len(moments) / 2, not are_stacks)
        if 1 < len(channels) <= _MOST_MARKS and is_recording:
            return [sorted(moment.values(), key=numeric_order) for moment in whole]
    return [[file] for file in files]


def first_slices(files: Sequence[Path]) -> list[Path]:
    """One file of each moment's stack of slices. Slices alone are frames."""
    moments = _grouped(files, _SLICE_MARK)
    firsts = [min(moment.values(), key=numeric_order) for moment in moments]
    is_recording = len(by_channel(firsts, are_stacks=True)) > 1
    return firsts if is_recording else list(files)


def frame_numbers(files: Sequence[Path]) -> list[int] | None:
    """The last number in each name that counts up, if the names have one."""
    rows = [re.findall(r"\d+", file.stem)[::-1] for file in files]
    for column in zip(*rows, strict=False):
        numbers = list(map(int, column))
        if len(set(numbers)) > 1:
            return numbers if all(a < b for a, b in pairwise(numbers)) else None
    return None


def _grouped(files: Sequence[Path], mark: re.Pattern[str]) -> list[dict[str, Path]]:
    """The files whose names differ in nothing but that mark, by their marks."""
    groups: dict[Path, dict[str, Path]] = defaultdict(dict)
    for file in files:
        groups[file.parent / mark.sub("*", file.name)]["".join(mark.findall(file.name))] = file
    return list(groups.values())
