import ctypes
import platform
from functools import cache

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h
LARGEST_KEPT, MOST_KEPT = 2**27, 2**30


@cache
def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and faulting it in again costs a third of a network's time."""
    if platform.libc_ver()[0] == "glibc":
        # With one arena, threads reuse what others have freed.
        for option in {M_MMAP_THRESHOLD: LARGEST_KEPT, M_TRIM_THRESHOLD: MOST_KEPT, M_ARENA_MAX: 1}.items():
            ctypes.CDLL(None).mallopt(*option)
