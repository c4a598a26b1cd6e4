"""Redraw the pictures of the window in docs/images, from the sample. Needs no display.

python docs/screenshots.py
"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import QApplication

from cleanplate.api.sample import sample_frames, write_sample
from cleanplate.export import save_picture
from cleanplate.gui.dialogs.export import ExportDialog
from cleanplate.gui.jobs import tasks
from cleanplate.gui.shell.window import MainWindow
from cleanplate.gui.state.clip import State
from cleanplate.gui.state.view import Behind, Mode
from cleanplate.gui.widgets import theme

IMAGES = Path(__file__).parent / "images"
PHOTO_FRAMES = 6, 28, 52, 135, 204, 222


def settle(window):
    for _ in range(3):
        loop = QEventLoop()
        while True:
            QTimer.singleShot(50, loop.quit)
            loop.exec()
            busy = window.clips.current.state in (State.WAITING, State.WORKING)
            if not (busy or tasks.running_threads()):
                break


def save(window, name, widget=None, scale=2 / 3):
    settle(window)
    image = (widget or window).grab().toImage()
    smooth = Qt.TransformationMode.SmoothTransformation
    image.scaledToWidth(round(image.width() * scale), smooth).save(str(IMAGES / f"{name}.png"))


def show(window, mode, frame, behind=Behind.BLACK):
    settle(window)
    window.commands.modes[mode].trigger()
    window.page.player.change_options(behind=behind)
    window.page.player.seek(frame)
    window.page.sidebar.refresh()


def take_pictures(scratch):
    write_sample(video := scratch / "Sample street.mp4")
    frames = list(sample_frames())
    for number, index in enumerate(PHOTO_FRAMES, 1):
        save_picture(frames[index].picture, scratch / "Street photos" / f"{number}.jpg")
    window = MainWindow()
    window.resize(1240, 600)
    window.show()

    window.open_paths([video])
    show(window, Mode.SIDE_BY_SIDE, 6, Behind.CHECKERBOARD)
    save(window, "window", scale=1)

    theme.choose("light")
    show(window, Mode.SIDE_BY_SIDE, 28, Behind.CHECKERBOARD)
    window.page.viewer.zoom_to(1.5)
    window.page.viewer.pan(QPointF(-20, -400))
    save(window, "guide-cut-out")
    dialog = ExportDialog(window, window.clips, window.clips.current, [])
    dialog.folder.setText("~/Videos")
    for name, box in dialog.kinds.items():
        box.setChecked(name == "cutout")
    dialog.show()
    dialog.export.setFocus()
    save(window, "guide-export", dialog)
    dialog.close()

    window.page.viewer.fit()
    show(window, Mode.OVERLAY, 128)
    save(window, "guide-events")

    window.clips.clear()
    window.open_paths([scratch / "Street photos"])
    show(window, Mode.WIPE, 3)
    save(window, "guide-photos")

    window.clips.clear()
    write_sample(video := scratch / "Sample street, hand-held.mp4", handheld=True)
    window.open_paths([video])
    show(window, Mode.SIDE_BY_SIDE, 12, Behind.CHECKERBOARD)
    save(window, "guide-hand-held")
    window.close()


def main():
    os.environ |= {"QT_QPA_PLATFORM": "offscreen", "QT_SCALE_FACTOR": "1.5"}
    application = QApplication([])
    if QFontDatabase.hasFamily("Inter"):
        application.setFont(QFont("Inter", 10))
    theme.start("dark")
    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        take_pictures(Path(scratch))
        tasks.wait_for_threads()


if __name__ == "__main__":
    main()
