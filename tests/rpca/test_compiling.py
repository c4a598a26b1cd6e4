import os
import subprocess
import sys

import pytest

MODULE = """
from rpca_core.compiling import cached_jit

@cached_jit()
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every user has a home to write to")
def test_the_cache_works_with_a_read_only_package_and_home(tmp_path):
    (module := tmp_path / "module.py").write_text(MODULE)
    (blocked := tmp_path / "__pycache__").touch()  # modes do not stop an administrator
    (runtime := tmp_path / "runtime").mkdir(mode=0o700)
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked)
    environment = os.environ | places | {"XDG_RUNTIME_DIR": runtime}
    for hits in b"0", b"1":
        printed = subprocess.check_output([sys.executable, module], env=environment)
        assert printed.split() == [b"42", hits]
