import os

# Compiled code checks no bounds unless this is set before Numba is imported.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
