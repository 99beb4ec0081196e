"""Threads for the cores that the caller allows BLAS, with BLAS single-threaded in each.

A limit belongs to the process in most builds of OpenBLAS, where only the thread that lowered it
can restore it. In MKL, and OpenBLAS on OpenMP, it belongs to one thread. So the caller and every
worker each set it, as threadpoolctl advises, and callers take turns.
"""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController, get_cached_controller

_TURN = threading.Lock()  # or one caller would take another's limit of 1 for the one to restore
_THREAD = threading.local()


def _allowed(blas: ThreadpoolController) -> int:
    """threadpoolctl cannot see Apple's Accelerate, so there the environment is asked."""
    if limits := [each["num_threads"] for each in blas.info() if each["num_threads"]]:
        return int(min(limits))
    limits = [os.process_cpu_count() or 1]
    for name in "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
        text = os.environ.get(name, "").partition(",")[0].strip()  # OpenMP's may be a list
        if text.isdecimal() and int(text):
            limits.append(int(text))
    return int(min(limits))


def _start_worker(blas: ThreadpoolController) -> None:
    _THREAD.is_worker = True
    blas.limit(limits=1)


@contextmanager
def one_core() -> Iterator[None]:
    """For many small steps. NumPy and SciPy each have a BLAS, whose idle threads would compete."""
    if getattr(_THREAD, "is_worker", False):
        yield
        return
    with _TURN, get_cached_controller().select(user_api="blas").limit(limits=1):
        _THREAD.is_worker = True
        try:
            yield
        finally:
            _THREAD.is_worker = False


def share[T, R](work: Callable[[Iterator[T]], R], items: Sequence[T]) -> list[R]:
    """Call `work` once per core, on that core's run of consecutive items."""
    if not getattr(_THREAD, "is_worker", False):  # a worker has one core, and its caller the turn
        with _TURN:
            blas = get_cached_controller().select(user_api="blas")
            if (cores := _allowed(blas)) > 1:
                return _in_threads(work, items, cores, blas)
    return [work(iter(items))]


def _in_threads[T, R](
    work: Callable[[Iterator[T]], R], items: Sequence[T], cores: int, blas: ThreadpoolController
) -> list[R]:
    size = math.ceil(len(items) / cores)
    runs = [items[start : start + size] for start in range(0, len(items), size)]
    stop = threading.Event()  # lets Ctrl-C or one worker's error end the others promptly
    pool = ThreadPoolExecutor(cores, initializer=_start_worker, initargs=(blas,))
    with blas.limit(limits=1), pool:
        try:
            return list(pool.map(lambda run: work(x for x in run if not stop.is_set()), runs))
        finally:
            stop.set()
