"""What the bundle runs."""

import os

from platformdirs import user_cache_path

from cleanplate.cli import main

# The bundle may be read-only or signed, so compiled code is kept elsewhere.
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("cleanplate") / "kernels"))

# The bundle's libraries are found by now; the file manager that we start must not find them.
if original := os.environ.get("LD_LIBRARY_PATH_ORIG"):
    os.environ["LD_LIBRARY_PATH"] = original
else:
    os.environ.pop("LD_LIBRARY_PATH", None)

main()
