"""Numbers and names as people read them, and users' text made safe for Qt to show."""

import html
import math


def clock(seconds: float, decimals: int = 2) -> str:
    """1:05.20, or 2:01:05.20 past an hour."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"


def time_left(seconds: float) -> str:
    if seconds < 60:
        return f"{max(1, math.ceil(seconds))} s left"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min left" if hours else f"{minutes} min left"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def as_tooltip(text: str) -> str:
    """Tooltips take anything that looks like HTML for HTML."""
    return f'<p style="white-space:pre-wrap">{html.escape(text)}</p>'


def as_caption(text: str) -> str:
    """Menus and buttons take & for a mnemonic, and a tab for the start of a shortcut."""
    return " ".join(text.splitlines()).replace("&", "&&").replace("\t", " ")


def as_title(text: str) -> str:
    """Window titles take [*] for the place of a "modified" mark."""
    return text.replace("[*]", "[*][*]")
