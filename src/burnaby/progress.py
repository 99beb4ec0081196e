"""A progress bar for long work. It appears only on a terminal, and only after a moment."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

PATIENCE = 0.7  # seconds
_OPEN: list[str] = []  # work inside other work has no bar of its own


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the share of the work that is done."""
    if _OPEN or not (sys.stderr and sys.stderr.isatty()):
        yield lambda done: None
        return
    start = time.monotonic()
    bar: Any = None

    def show(done: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - start > PATIENCE:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            stack.enter_context(bar).add_task(label, total=1)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        _OPEN.append(label)
        stack.callback(_OPEN.remove, label)
        yield show
