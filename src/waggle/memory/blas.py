"""Loads numpy without the thread per core that its BLAS would start: our arrays are far too small to share out."""

import importlib
import os

_THREADS = "OPENBLAS_NUM_THREADS"

if _THREADS not in os.environ:
    os.environ[_THREADS] = "1"
    importlib.import_module("numpy")
    del os.environ[_THREADS]  # Read once, at loading. The programs that we start should not inherit it.
