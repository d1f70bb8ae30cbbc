"""Keeps a server's memory level."""

import ctypes
import platform
import time

from second_brain.threads import in_background

_EVERY_SECONDS = 10


def keep_trimmed() -> None:
    """glibc holds on to memory that threads have freed, ever more of it, unless it is asked to give it back."""

    def trimming() -> None:
        library = ctypes.CDLL(None)
        while True:
            time.sleep(_EVERY_SECONDS)
            library.malloc_trim(0)

    if platform.libc_ver()[0] == "glibc":
        in_background(trimming)
