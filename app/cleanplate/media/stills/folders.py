"""Many files as one clip: photos, a sequence of frames, or a recording split over stacks."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from pathlib import Path

import numpy as np

from cleanplate.core.errors import CleanplateError
from cleanplate.core.suffixes import HEIF_SUFFIXES, PHOTO_SUFFIXES, RAW_SUFFIXES, TIFF_SUFFIXES
from cleanplate.media.source import check_count, evenly
from cleanplate.media.stills import names
from cleanplate.media.stills.header import Header
from cleanplate.media.stills.images import (
    is_light,
    read_header,
    read_still,
)
from cleanplate.media.stills.series import (
    MOST_CHANNELS,
    MissingExtra,
    Series,
    UnreadableImage,
    as_colours,
)
from cleanplate.media.stills.tiff import Stack

_HEADERS_SURVEYED = 1000
_FULL_RANGE_SUFFIXES = {".dpx", ".exr", *HEIF_SUFFIXES, *RAW_SUFFIXES}


class FileSeries(Series):
    """The files in the order given. Each moment has a file for each of its channels."""

    def __init__(self, path: Path, files: Sequence[Path]) -> None:
        check_count(path, len(files))
        self._path = path
        headers, refused = _survey(files)
        self.size = Counter(header.size for header in headers.values()).most_common(1)[0][0]
        fitting = {file: header for file, header in headers.items() if self._fits(header.size)}
        self._left_out = refused | (headers.keys() - fitting.keys())
        self._stacks: dict[Path, Stack] = {}
        usable = [file for file in files if file not in self._left_out]
        if any(header.has_pages for header in fitting.values()):
            usable = self._open_stacks(usable)
        first, header = next(iter(fitting.items()))
        self.has_colour = any(header.has_colour for header in fitting.values())
        self._moments = self._arranged(
            usable, may_be_channels=_is_tiff(first) or not self.has_colour
        )
        self._starts = [0, *accumulate(map(self._length, self._moments))]
        if len(self) < 2 and self._left_out:
            raise CleanplateError(f"{path.name} has no two readable photos of the same shape.")
        self.files = [part for file in chain(*self._moments) for part in self._parts(file)]
        self.recording = header.recording
        if len(self) == len(self._moments):
            self.numbers = names.frame_numbers([moment[0] for moment in self._moments])
        self.is_light = is_light(first)
        self.fills_range = first.suffix.lower() in _FULL_RANGE_SUFFIXES

    def __len__(self) -> int:
        return self._starts[-1]

    def read(self, index: int) -> np.ndarray:
        page = index - self._starts[self._moment_at(index)]
        channels = [
            self._stacks[file].read(page) if file in self._stacks else read_still(file)
            for file in self.files_at(index)
        ]
        size, *others = {channel.shape[1::-1] for channel in channels}
        if others or not self._fits(size):
            raise UnreadableImage(f"{self.files_at(index)[0].name} has another shape.")
        return as_colours(channels)

    def files_at(self, index: int) -> Sequence[Path]:
        return self._moments[self._moment_at(index)]

    def notes(self, unreadable: set[int]) -> list[str]:
        name, left_out = self._path.name, set(self._left_out)
        pages: dict[Path, set[int]] = {file: set() for file in self._stacks}
        for index in unreadable:
            if (file := self.files_at(index)[0]) in pages:
                pages[file].add(index - self._starts[self._moment_at(index)])
            else:
                left_out.add(file)
        channels, firsts = self._moments[0], [moment[0] for moment in self._moments]
        joined = firsts if 1 < len(firsts) < len(self) else []
        longer = [
            f
            for m in self._moments
            if m[0] in pages
            for f in m
            if self._length([f]) > self._length(m)
        ]
        lists = {
            f"Left out of {name}, as unreadable or of another shape": left_out,
            f"Left out of {name}, as further slices or channels, or as lacking one": self._spare,
            f"Taken as the channels of one picture, like all of {name}": channels[1:] and channels,
            f"Cut to the length of the shortest channel in {name}": longer,
            f"The stacks of {name} were joined as one recording": joined,
        }
        notes = [f"{words}: {_listed(files)}." for words, files in lists.items() if files]
        for file, stack in self._stacks.items():
            notes += stack.notes(pages[file])
        return notes

    def _open_stacks(self, files: list[Path]) -> list[Path]:
        """Gives the files that remain, since one stack may reach over several."""
        reached: set[Path] = set()
        for file in filter(_is_tiff, files):
            if file in reached:
                continue
            try:
                stack = Stack(file)
            except UnreadableImage:
                self._left_out.add(file)
                continue
            if len(stack) > 1:
                self._stacks[file] = stack
                reached.update(stack.files[1:])
        return [file for file in files if file not in reached and file not in self._left_out]

    def _arranged(self, files: list[Path], *, may_be_channels: bool) -> list[list[Path]]:
        moments = [[file] for file in files]
        if may_be_channels:
            slices = files if self._stacks else names.first_slices(files)
            channels = names.by_channel(slices, are_stacks=bool(self._stacks))
            moments = [moment[:MOST_CHANNELS] for moment in channels]
        used = set(chain(*moments))
        self._spare = [file for file in files if file not in used]
        return moments

    def _parts(self, file: Path) -> Sequence[Path]:
        return self._stacks[file].files if file in self._stacks else [file]

    def _length(self, moment: list[Path]) -> int:
        return min(len(self._stacks[file]) if file in self._stacks else 1 for file in moment)

    def _moment_at(self, index: int) -> int:
        return bisect_right(self._starts, index) - 1

    def _fits(self, size: tuple[int, ...]) -> bool:
        """The same view at another size does; a thumbnail or a picture on its side does not."""
        assert self.size
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        return abs(across / down - 1) < 0.02 and across > 0.3


def photos_in(folder: Path) -> list[Path]:
    own_output = re.compile(rf"{re.escape(folder.name)}(-\d+)?_(plate|panorama|difference)")
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in PHOTO_SUFFIXES
        and not file.name.startswith(".")
        and not own_output.fullmatch(file.stem)
        and file.is_file()
    ]
    if not files:
        raise CleanplateError(
            f"{folder.name} is a folder with no photos in it; videos are named one by one."
        )
    # A camera may keep each photo twice.
    raws = {file for file in files if file.suffix.lower() in RAW_SUFFIXES}
    return sorted(
        raws if 2 * len(raws) > len(files) else set(files) - raws, key=names.numeric_order
    )


def _survey(files: Sequence[Path]) -> tuple[dict[Path, Header], set[Path]]:
    """The headers of some of the files, and those among them that have none."""
    headers, refusals = {}, {}
    for index in evenly(range(len(files)), _HEADERS_SURVEYED):
        try:
            headers[files[index]] = read_header(files[index])
        except MissingExtra:
            raise
        except CleanplateError as error:
            refusals[files[index]] = error
    if not headers:
        raise refusals.popitem()[1]
    return headers, set(refusals)


def _is_tiff(file: Path) -> bool:
    return file.suffix.lower() in TIFF_SUFFIXES


def _listed(files: Iterable[Path]) -> str:
    files = sorted(files, key=names.numeric_order)
    more = f" and {len(files) - 5} more" if files[5:] else ""
    return ", ".join(file.name for file in files[:5]) + more
