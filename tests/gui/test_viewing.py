import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, QSize, QSizeF

from cleanplate.core.picture import Picture, for_video
from cleanplate.gui.state.sequence import FrameSequence
from cleanplate.gui.state.view import ViewOptions
from cleanplate.gui.viewer import rendering
from cleanplate.gui.viewer.viewport import Viewport
from gui.user import BURSTS, FRAMES, HEIGHT, RED, WIDTH, frame, near, on_square, rgba, scene


def test_each_view_is_one_key_away(user):
    square, elsewhere = on_square(0), (10, 150)
    user.press("2")
    assert near(user.sees(*square), RED)
    user.press("3")
    assert user.sees(*square)[2] > RED[2] + 40
    assert near(user.sees(*elsewhere), scene()[elsewhere])
    user.press("4")
    assert near(user.sees(*square), RED)
    user.drag(user.viewer, user.point(64, 96), user.point(64, 2))
    assert near(user.sees(*square), scene()[square])


def test_zoom_keeps_the_point_under_the_pointer_in_both_panes(user):
    spot = user.point(64, 96, pane=1) + QPoint(40, 10)
    gap = user.point(0, 0, pane=1) - user.point(0, 0, pane=0)
    pixel = min(range(WIDTH), key=lambda column: abs(user.point(0, column, 1).x() - spot.x()))
    fitted = user.viewer.viewport.zoom
    user.scroll(user.viewer, spot, 4)
    assert user.viewer.viewport.zoom > 2 * fitted
    assert abs(user.point(0, pixel, pane=1).x() - spot.x()) <= 4
    before = user.point(64, 96, pane=0)
    user.drag(user.viewer, spot, spot + QPoint(30, 20))
    assert user.point(64, 96, pane=0) - before == QPoint(30, 20)
    assert user.point(0, 0, pane=1) - user.point(0, 0, pane=0) == gap


def test_real_pixels_are_painted_one_for_one(user):
    user.press("2", "Z")
    user.settle()
    place = user.viewer.viewport.place(user.viewer.panes()[0]).toRect()
    painted = rgba(user.viewer.grab(place).toImage())[..., :3]
    assert np.array_equal(painted, user.clip.sequence.frame(0).frame)


@pytest.mark.parametrize("ratio", [1, 1.25, 2])
def test_a_picture_lies_on_whole_device_pixels(ratio):
    camera = Viewport()
    camera.picture, camera.pane, camera.pixel_ratio = QSize(1920, 1080), QSizeF(491, 420), ratio
    place = camera.place(QRectF(QPointF(16, 33), camera.pane))
    edges = np.multiply(place.getRect(), ratio)
    assert edges == pytest.approx(edges.round())
    camera.zoom_to(1)
    assert camera.place(QRectF(QPointF(), camera.pane)).width() * ratio == pytest.approx(1920)


@pytest.mark.parametrize("scale", [0.2, 0.31, 0.5, 0.77])
def test_a_shrunk_picture_keeps_its_colours_in_their_places(scale):
    picture = for_video(Picture.from_array(frame(15)))
    shown = rgba(rendering.preview(picture, ViewOptions(scale=scale)).images[0])
    assert shown.shape[:2] == (round(HEIGHT * scale), round(WIDTH * scale))
    row, column = on_square(15)
    assert near(shown[int(row * scale), int(column * scale)], RED, 50)


def test_the_foreground_sits_on_what_is_chosen(user):
    user.choose(user.sidebar.behind, "checkerboard")
    greys = {user.sees(10, column, pane=1)[:3] for column in range(140, 150, 2)}
    assert len(greys) == 2 and min(map(min, greys)) > 150

    def pick_green(chooser):
        chooser.setCurrentColor("#00c000")
        chooser.accept()

    user.answer(pick_green)
    user.choose(user.sidebar.behind, "colour")
    assert near(user.sees(10, 150, pane=1), (0, 192, 0))
    assert near(user.sees(*on_square(0), pane=1), RED)
    assert user.clip.settings.backdrop == "#00c000"


def test_editors_keys_step_and_jump(user):
    user.press("Right", "Right", "Right", "Left")
    assert near(user.sees(*on_square(2), pane=1), RED) and user.viewer.shown.index == 2
    user.press("Shift+Right")
    assert user.player.position == 22
    user.press("Down")
    assert abs(user.player.position - BURSTS[1].start) <= 2
    user.press("Up")
    assert user.player.position <= 2
    user.press("End")
    assert user.player.position == FRAMES - 1


def test_playback_goes_in_order_and_stops_at_the_end(user):
    shown = []
    user.player.seek(FRAMES - 6)
    user.settle()
    user.player.shown.connect(lambda rendered: rendered and shown.append(rendered.index))
    user.press("Space")
    user.wait(lambda: not user.player.speed)
    assert shown == sorted(shown) and user.player.position == FRAMES - 1
    user.press("J", "J", "J", "J", "J")
    assert user.player.speed == -16
    user.wait(lambda: not user.player.speed)
    assert user.player.position == 0
    user.press("L", "K")
    assert user.player.speed == 0


def test_scrubbing_drops_the_requests_that_were_overtaken(user, monkeypatch):
    rendered, go, real = [], threading.Event(), FrameSequence.frame
    monkeypatch.setattr(
        FrameSequence,
        "frame",
        lambda *call: go.wait() and (rendered.append(call[1]) or real(*call)),
    )
    for index in range(1, 60):
        user.player.seek(index)
    go.set()
    user.settle()
    assert len(rendered) <= 2 and user.viewer.shown.index == 59


def test_the_timeline_scrubs_and_zooms(user):
    timeline = user.page.transport.timeline
    at = lambda index: QPoint(round(timeline.x_of(index)), 50)  # noqa: E731
    user.drag(timeline, at(10), at(50))
    assert near(user.sees(*on_square(50), pane=1), RED) and user.viewer.shown.index == 50
    anchor, spacing = at(50), timeline.x_of(51) - timeline.x_of(50)
    user.scroll(timeline, anchor, 3)
    assert timeline.x_of(51) - timeline.x_of(50) > 2 * spacing
    assert abs(at(50).x() - anchor.x()) <= 2


def test_how_it_works_is_closed_until_asked_for(user):
    panel = user.page.diagnosis
    assert not panel.isVisible()
    user.press("H")
    user.settle()
    assert [tile.size() for tile in panel.findings.tiles] == [QSize(64, 64)] * 3
    assert panel.findings.rank >= 1 and panel.findings.history
    row, column = on_square(0)
    sparse = rgba(panel.findings.tiles[2])[..., 0]
    assert sparse[row * 64 // HEIGHT, column * 64 // WIDTH] > 5 * np.median(sparse) + 20
    assert not panel.grab().isNull()
