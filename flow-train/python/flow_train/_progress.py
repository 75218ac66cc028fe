"""A line that shows how far training has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

OnProgress = Callable[[int, int, float], object]

# Work that ends within so many seconds shows nothing.
PATIENCE = 0.3


@contextmanager
def progress_line(wanted: bool | OnProgress | None) -> Iterator[OnProgress | None]:
    """What to call with news. Unless asked, only a terminal or a notebook gets the line."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(wanted) or not wanted:
        yield wanted or None
        return
    start, width = time.monotonic(), 0

    def show(step: int, steps: int, loss: float) -> None:
        nonlocal width
        if time.monotonic() - start > PATIENCE:
            line = f"step {step} of {steps}, loss {loss:.4f}"
            width = max(width, len(line))
            print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
