"""Memory under packed batches, nearly all of which have a new shape: keeping it on Linux, and freeing it on a Mac."""

import ctypes
import itertools
import platform

import torch

KEPT_BATCHES = 16
_batches = itertools.count(1)


def limit_graph_cache(device: torch.device) -> None:
    """Call it for each batch. Apple's GPU compiles a graph for each shape, and by itself never lets one go."""
    if device.type == "mps" and next(_batches) % KEPT_BATCHES == 0:
        torch.mps.empty_cache()


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Otherwise each step gives its tensors back, and pays to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # M_TRIM_THRESHOLD and M_MMAP_MAX in malloc.h
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_max, 0)
        mallopt(trim_threshold, 2**31 - 1)
