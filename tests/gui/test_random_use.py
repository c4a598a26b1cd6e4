import random

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from cleanplate.gui.state.clip import State
from gui.user import FRAMES

KEYS = (
    *("Space", "J", "K", "L", "Left", "Right", "Up", "Down", "Home", "End", "Shift+Left"),
    *("I", "O", "X", "Shift+I", "Shift+O", "1", "2", "3", "4", "+", "-", "F", "Z", "H", "S"),
    *("R", "Return", "Del", "Esc", "Ctrl+Z", "Ctrl+Shift+Z", "Ctrl+L", "Ctrl+W"),
)


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_actions_ends_with_a_picture_that_matches_the_settings(user, video, seed):
    chance = random.Random(seed)

    def drag():
        widget = chance.choice([user.viewer, user.page.transport.timeline])
        width, height = widget.width(), widget.height()
        ends = [QPoint(chance.randrange(width), chance.randrange(height)) for _ in range(2)]
        user.scroll(widget, ends[0], chance.randint(-2, 2))
        user.drag(widget, *ends)

    moves = [
        *[lambda: user.press(chance.choice(KEYS))] * 10,
        drag,
        drag,
        user.sidebar.steadying.click,
        lambda: user.sidebar.sliders["sensitivity"].slider.setValue(chance.randrange(101)),
        lambda: user.player.seek(chance.randrange(FRAMES)),
        lambda: user.qtbot.wait(chance.randrange(60)),
    ]
    for _ in range(120):
        chance.choice(moves)()
        if not user.clip or user.clip.state in (State.CANCELLED, State.FAILED):
            user.open(video)
        QApplication.processEvents()
    user.player.set_speed(0)
    user.settle()
    assert user.clip.sequence.separation.settings == user.clip.settings
    assert user.viewer.shown.index == user.player.position
    assert user.viewer.shown.mode is user.player.options.mode
