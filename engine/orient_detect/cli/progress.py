"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 20

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def progress_display() -> Iterator[Callable[[float, str], None]]:
    """Yields a function that takes the share done and a few words about it."""
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)
        last_line = time.monotonic()

        def show(share: float, words: str) -> None:
            nonlocal last_line
            bar.update(task, completed=share, description=words)
            if bar.disable and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                left = bar.tasks[0].time_remaining
                console.print(f"{share:4.0%}  {words}" + (f", {left:.0f} s left" if left else ""))

        yield show
