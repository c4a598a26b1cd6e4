"""What the bundle runs."""

import multiprocessing
import os
import sys

from platformdirs import user_cache_path

# The bundle may be read-only or signed, so compiled code is kept elsewhere.
CACHE = user_cache_path("cleanplate")
os.environ.setdefault("NUMBA_CACHE_DIR", str(CACHE / "kernels"))
sys.pycache_prefix, sys.dont_write_bytecode = str(CACHE / "bytecode"), False

multiprocessing.freeze_support()  # a batch's other processes start here too

# The bundle's libraries are found by now. A batch's processes must find them too, but not the file
# manager that the window starts.
if sys.argv[1:2] != ["separate"]:
    if original := os.environ.get("LD_LIBRARY_PATH_ORIG"):
        os.environ["LD_LIBRARY_PATH"] = original
    else:
        os.environ.pop("LD_LIBRARY_PATH", None)

from cleanplate.cli import main  # noqa: E402 - after the caches are placed

main()
