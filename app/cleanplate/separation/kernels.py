"""How the package's compiled loops are built."""

import numba

# Each loop is serial and releases the GIL; whole frames are shared out between threads.
kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
