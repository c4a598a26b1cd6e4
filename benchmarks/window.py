"""How quickly the window answers.

    python benchmarks/window.py [--launch-clip FILE] [--clip FILE]

Each measurement opens the real window in a new process, so a display is needed (`xvfb-run` will
do). Without --clip, the sample is scaled up to 20 s of 1080p30, with grain. One untimed run comes
first, so that nothing is being compiled.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

LAUNCHES = 3
# What is measured, its unit, and what it should be.
ROWS = {
    "window": ("Launch to window", "s", "1"),
    "background": ("Launch to first background", "s", "3"),
    "finished": ("Launch to finished separation", "s", ""),
    "drop": ("Drop to first background", "s", "2"),
    "ready": ("Drop to finished separation", "s", ""),
    "cancel": ("Cancel, until the work has stopped (worst of 3)", "s", "0.5"),
    "cancel export": ("Cancel an export", "s", "0.5"),
    "playback": ("Playback, share of frames shown", "%", "100"),
    "pace": ("Playback, speed against the clock", "%", "100"),
    "sensitivity": ("Sensitivity to picture (median)", "ms", "100"),
    "smallest_object": ("Smallest object to picture (median)", "ms", "100"),
    "edge_softness": ("Edge softness to picture (median)", "ms", "100"),
    "scrub": ("End of a scrub to its picture", "ms", ""),
    "stall at launch": ("Longest stall while the libraries load", "ms", "100"),
    "stall separating": ("Longest stall while separating", "ms", "100"),
    "stall viewing": ("Longest stall while playing, tuning and scrubbing", "ms", "100"),
    "stall exporting": ("Longest stall while exporting", "ms", "100"),
}


class Probe:
    """Opens the window as the command does, and notes its paints and its stalls."""

    def __init__(self, files):
        from PySide6.QtCore import QEvent, QObject, Qt, QTimer
        from PySide6.QtWidgets import QApplication

        import cleanplate.cli  # noqa: F401 - part of a real launch
        from cleanplate.gui.shell.application import open_window

        self.application = QApplication([])
        self.window = open_window(files)
        self.page = self.window.page
        self.paints = []  # (when, shot)
        probe = self

        class PaintWatcher(QObject):
            def eventFilter(self, watched, event):
                if event.type() == QEvent.Type.Paint:
                    probe.paints.append((time.time(), probe.page.viewer.shown))
                    del probe.paints[1:-1]
                return False

        self._watcher = PaintWatcher()
        for widget in self.window.welcome, self.page.viewer:
            widget.installEventFilter(self._watcher)
        self._last_beat, self._stall = None, 0
        self._heart = QTimer(interval=4, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._beat)
        self._heart.start()

    def _beat(self):
        now = time.time()
        if self.paints:
            self._stall = max(self._stall, now - (self._last_beat or self.paints[0][0]))
            self._last_beat = now

    def take_stall(self):
        stall, self._stall = self._stall, 0
        return 1000 * stall

    def until(self, condition):
        """Run the event loop until the condition holds; give the seconds that it took."""
        from PySide6.QtCore import QEventLoop, QTimer

        began, loop, poll = time.time(), QEventLoop(), QTimer(interval=4)
        poll.timeout.connect(lambda: (condition() or time.time() > began + 600) and loop.quit())
        poll.start()
        loop.exec()
        poll.stop()
        if not condition():
            raise TimeoutError
        return time.time() - began

    def pause(self, seconds):
        end = time.time() + seconds
        self.until(lambda: time.time() > end)

    def painted(self):
        return self.paints[-1][1] if self.paints else None

    def until_idle(self):
        from cleanplate.gui.jobs.tasks import running_threads

        return self.until(lambda: not running_threads())

    def close(self):
        self.window.stop_all_work()
        self.until_idle()


def measure_launch(clip, launched):
    probe = Probe([clip])
    probe.until(probe.painted)
    figures = {"window": probe.paints[0][0] - launched, "background": time.time() - launched}
    probe.until(lambda: probe.window.clips.current.sequence)
    figures["finished"] = time.time() - launched
    figures["stall at launch"] = probe.take_stall()
    probe.close()
    return figures


def measure_use(clip, launched):
    probe = Probe([])
    window, page, figures = probe.window, probe.page, {}
    probe.pause(0.2)
    probe.until_idle()
    probe.take_stall()

    window.open_paths([clip])
    figures["drop"] = probe.until(probe.painted)
    figures["ready"] = figures["drop"] + probe.until(lambda: window.clips.current.sequence)
    figures["stall separating"] = probe.take_stall()
    probe.until_idle()

    figures |= _playback(probe)
    for name, values in {
        "sensitivity": (35, 45, 60, 70, 50),
        "smallest_object": (5, 10, 20, 40, 0),
        "edge_softness": (20, 40, 80, 160, 10),
    }.items():
        waits = [_tune(probe, page.sidebar.sliders[name].slider, value) for value in values]
        figures[name] = 1000 * statistics.median(waits)
    count = len(page.player.sequence)
    for index in range(count // 10, count * 9 // 10, max(count // 40, 1)):
        probe.pause(0.016)
        page.player.seek(index)
    figures["scrub"] = 1000 * probe.until(lambda: probe.painted().index == page.player.position)
    figures["stall viewing"] = probe.take_stall()

    figures["cancel export"] = _cancel_export(probe)
    figures["stall exporting"] = probe.take_stall()
    waits = []
    for share in 0.1, 0.5, 0.8:
        window.clips.remove_current()
        window.open_paths([clip])
        probe.pause(share * figures["ready"])
        page.progress.cancel.click()
        waits.append(probe.until_idle())
    figures["cancel"] = max(waits)
    probe.close()
    return figures


def _playback(probe):
    player, seen = probe.page.player, set()
    player.seek(0)
    probe.until_idle()
    last = player.sequence.index_at(8)
    player.toggle()
    seconds = probe.until(lambda: seen.add(probe.painted().index) or player.position >= last)
    player.set_speed(0)
    reached = player.position
    player.seek(player.sequence.opening_frame())
    probe.until_idle()
    return {
        "playback": 100 * len(seen) / (reached + 1),
        "pace": 100 * player.sequence.times[reached] / seconds,
    }


def _tune(probe, slider, value):
    probe.pause(0.1)
    before, began = probe.painted(), time.time()
    slider.setValue(value)
    probe.until(lambda: probe.painted() is not before)
    return time.time() - began


def _cancel_export(probe):
    from cleanplate.export import output_paths
    from cleanplate.gui.jobs.exports import Export

    clip = probe.window.clips.current
    with tempfile.TemporaryDirectory() as folder:
        export = Export(clip, clip.settings, Path(folder), "clip", output_paths("clip", folder))
        probe.window.exports.add([export])
        probe.until(lambda: not export.task or (export.task.progress.fraction or 0) > 0.3)
        probe.window.saving.progress.cancel.click()
        return probe.until_idle()


def write_1080p(path):
    import cv2
    import numpy as np

    from cleanplate.api.sample import sample_frames
    from cleanplate.core.picture import PictureFormat
    from cleanplate.media.encode.video import VideoWriter, h264

    frames, random = list(sample_frames()), np.random.default_rng(0)
    grain = random.normal(0, 1.5, (2160, 1920)).round().astype(np.int8)
    times = [Fraction(index, 30) for index in range(600)]
    format = PictureFormat(1920, 1080, "yuv420", matrix="bt601")
    with VideoWriter(path, format, times, h264("standard", cores=2)) as writer:
        for index in range(len(times)):
            small = frames[index % len(frames)].picture.planes
            luma, *chroma = (cv2.resize(plane, None, fx=2, fy=2) for plane in small)
            noise = grain[random.integers(1080) :][:1080]
            writer.write([cv2.add(luma, noise, dtype=cv2.CV_8U), *chroma])


def in_new_process(measurement, clip, scratch):
    command = [sys.executable, __file__, "--child", measurement, str(clip), str(time.time())]
    environment = os.environ | {"XDG_CONFIG_HOME": scratch}
    return json.loads(subprocess.check_output(command, env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launch-clip", type=Path, help="named on the command line at launch")
    parser.add_argument("--clip", type=Path, help="dropped, played, tuned and exported")
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        name, clip, launched = arguments.child
        measure = {"launch": measure_launch, "use": measure_use}[name]
        print(json.dumps(measure(Path(clip), float(launched))))
        return
    from cleanplate.api.sample import write_sample

    with tempfile.TemporaryDirectory() as scratch:
        if not (launch_clip := arguments.launch_clip):
            write_sample(launch_clip := Path(scratch, "sample.mp4"))
        if not (clip := arguments.clip):
            write_1080p(clip := Path(scratch, "1080p.mp4"))
        _, *runs = (in_new_process("launch", launch_clip, scratch) for _ in range(1 + LAUNCHES))
        figures = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
        figures |= in_new_process("use", clip, scratch)
    print("| Measure | Result | Aim |\n|---|---|---|")
    for name, (title, unit, aim) in ROWS.items():
        result = f"{figures[name]:.{2 if unit == 's' else 0}f} {unit}"
        print(f"| {title} | {result} | {aim and f'{aim} {unit}'} |")


if __name__ == "__main__":
    main()
