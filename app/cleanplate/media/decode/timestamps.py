"""Repair of timestamps that are missing, repeated, shuffled or that jump. Units are ticks."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

_DEEPEST_SHUFFLE = 4  # frames
DEEPEST_REORDER = 64  # frames by which a packet may be shown before the last keyframe


@dataclass(frozen=True)
class Clock:
    """Puts packets, taken in the file's order, on one continuous time line.

    A clock is a value, so the one kept from before a keyframe gives the same stamps after a seek.
    """

    step: int  # the usual length of a frame
    reorders: bool = False  # whether packets may be shown in another order than they are stored
    may_jump: bool = True
    longest_gap: int | None = None  # past this, a gap is a reset of the recorder's clock
    offset: int = 0
    raw: int | None = None
    stamp: int = 0
    highest: int | None = None
    keyframe: int = 0

    def after(self, raw: int | None, following: int | None, is_keyframe: bool) -> Clock:
        """The clock after a packet stamped `raw`, whose repaired time is then `.stamp`."""
        if self.highest is None:
            stamp = raw or 0
            return replace(self, raw=raw, stamp=stamp, highest=stamp, keyframe=stamp)
        offset = self.offset
        stamp = self.highest + self.step
        if raw is not None and raw != self.raw:
            if following is not None and self._is_stray(raw + offset, following + offset):
                stamp = min(stamp, (self.highest + following + offset) // 2)
            elif self._is_jump(raw + offset, self.highest, is_keyframe):
                offset = stamp - raw
            else:
                stamp = raw + offset
        keyframe = stamp if is_keyframe or offset != self.offset else self.keyframe
        highest = max(stamp, self.highest)
        return replace(
            self, offset=offset, raw=raw, stamp=stamp, highest=highest, keyframe=keyframe
        )

    def _is_stray(self, stamp: int, following: int) -> bool:
        """Whether the packets on either side agree with each other, and not with this one."""
        return not self.reorders and self.stamp < following and not self.stamp < stamp <= following

    def _is_jump(self, stamp: int, highest: int, is_keyframe: bool) -> bool:
        if not self.may_jump:
            return False
        if self.longest_gap is not None and stamp > highest + self.longest_gap:
            return True
        # A keyframe is shown after all that was stored before it; other frames need not be.
        if is_keyframe or not self.reorders:
            return stamp < highest - self.step
        return stamp < self.keyframe - DEEPEST_REORDER * self.step


def rising[Item](
    stamped: Iterable[tuple[int | None, Item]], step: int
) -> Iterator[tuple[Fraction, Item]]:
    """Give items strictly rising stamps, keeping their order and every stamp that is sound."""
    last: Fraction | None = None
    for stamp, item in _unshuffled(stamped, step):
        # A nudge, not a whole step, so that the frames that follow keep their own times.
        last = Fraction(stamp) if last is None or stamp > last else last + Fraction(step, 32)
        yield last, item


def _unshuffled[Item](
    stamped: Iterable[tuple[int | None, Item]], step: int
) -> Iterator[tuple[int, Item]]:
    """Decoders give pictures in the right order even when their stamps were dealt out wrongly."""
    stamps: list[int] = []
    items: deque[Item] = deque()
    for stamp, item in stamped:
        if stamp is None:
            stamp = max(stamps, default=-step) + step
        heapq.heappush(stamps, stamp)
        items.append(item)
        if len(items) > _DEEPEST_SHUFFLE:
            yield heapq.heappop(stamps), items.popleft()
    while items:
        yield heapq.heappop(stamps), items.popleft()
