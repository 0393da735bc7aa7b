import ctypes
import platform
from functools import cache

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h
LARGEST_KEPT, MOST_KEPT = 2**27, 2**30


@cache
def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and faulting it in again costs a third of a network's time."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, MOST_KEPT)
