"""A setting of the C memory allocator that makes training and prediction faster on Linux."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Otherwise each step gives its tensors back, and pays to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # M_TRIM_THRESHOLD and M_MMAP_MAX in malloc.h
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_max, 0)
        mallopt(trim_threshold, 2**31 - 1)
