"""Process-wide configuration. The service and the command line apply it; importing the library never does."""

import atexit
import ctypes
import gc
import os
import platform
import warnings

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # mallopt parameters, from glibc's malloc.h
MMAP_THRESHOLD_BYTES = 4_500_000  # larger blocks, such as a decoded photo, return to the system when freed
TRIM_THRESHOLD_BYTES = 16_000_000  # free heap that is kept for reuse, to avoid page faults on each request

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def configure_process(thread_count: int) -> None:
    """Configure the native libraries for a process that runs only nearkin, on `thread_count` threads."""
    # Parallelism is across requests, so each library's own thread pool would oversubscribe the cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for any copy of OpenBLAS that loads later
    import cv2
    import pillow_heif
    from PIL import Image
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    cv2.setNumThreads(1)
    pillow_heif.options.DECODE_THREADS = 1
    Image.MAX_IMAGE_PIXELS = None  # NEARKIN_MAX_PIXELS is checked before any pixel is decoded
    warnings.filterwarnings("ignore", module=r"PIL\.")  # warnings about the metadata in a client's file
    atexit.register(gc.freeze)  # skips the final garbage collection, a fifth of a short command's time
    if _glibc:  # by default, each thread's arena retains up to 64 MB after one large image
        _glibc.mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES)
        _glibc.mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD_BYTES)
        _glibc.mallopt(M_ARENA_MAX, thread_count + 1)


def release_free_memory() -> None:
    """Return glibc's free heap pages to the operating system."""
    if _glibc:
        _glibc.malloc_trim(0)
