import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

SLOW_TO_STOP = """
import sys, time
try:
    print(flush=True)
    for _ in range(1000):
        time.sleep(0.05)
except KeyboardInterrupt:
    time.sleep(0.5)  # subprocess allows it half of this
    sys.exit(7)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_lets_the_program_clean_up_and_give_its_own_status():
    script = "import run, sys; sys.exit(run.hand_over([sys.executable, '-c', sys.argv[1]]))"
    command, root = [sys.executable, "-c", script, SLOW_TO_STOP], Path(__file__).parents[1]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, process_group=0) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
    assert process.returncode == 7
