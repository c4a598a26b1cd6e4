import subprocess
import sys
from pathlib import Path

from cleanplate.gui.state.clip import Changed, Clip, State
from cleanplate.gui.state.footage import Footage


def opened():
    heard = []
    return Clip(Footage(Path("street.mp4")), lambda _, part: heard.append(part)), heard


def test_a_clip_needs_no_qt():
    program = "import sys, cleanplate.gui.state.clip; sys.exit('PySide6' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_gesture_is_one_step_and_a_new_change_ends_the_redo():
    clip, _ = opened()
    for value in 60, 70, 80:
        clip.change("Sensitivity", sensitivity=value)
    clip.change("Shadows", keep_shadows=True)
    clip.undo()
    assert (clip.settings.sensitivity, clip.settings.keep_shadows) == (80, False)
    clip.undo()
    assert (clip.settings.sensitivity, clip.history.undo_text) == (50, "")
    clip.redo()
    assert (clip.settings.sensitivity, clip.history.redo_text) == (80, "Shadows")
    clip.change("Softness", edge_softness=3)
    assert clip.history.redo_text == ""


def test_a_wrong_value_is_refused_and_leaves_no_step():
    clip, heard = opened()
    clip.change("Sensitivity", sensitivity=500)
    assert Changed.REFUSAL in heard and "0 to 100" in clip.refusal
    assert (clip.settings.sensitivity, clip.history.undo_text) == (50, "")


def test_only_a_change_to_the_model_interrupts_a_solve():
    clip, _ = opened()
    clip.start()
    clip.change("Sensitivity", sensitivity=60)
    assert clip.state is State.WORKING
    clip.change("Rank", rank=2)
    assert clip.state is State.WAITING
