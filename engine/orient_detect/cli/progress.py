"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

_SECONDS_BETWEEN_LINES = 10

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


class Display:
    def __init__(self, bar: Progress) -> None:
        self._bar, self._task = bar, bar.add_task("", total=1)
        self._started = self._last_line = time.monotonic()

    def __call__(self, share: float, words: str, seconds_left: float | None = None) -> None:
        now = time.monotonic()
        if seconds_left is None:
            seconds_left = (now - self._started) * (1 / share - 1)
        line = f"{share:4.0%}  {words}, {timedelta(seconds=round(seconds_left))} left"
        self._bar.update(self._task, completed=share, description=line)
        if self._bar.disable and now - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = now
            console.print(line)


@contextmanager
def progress_display() -> Iterator[Display]:
    columns = BarColumn(), TextColumn("{task.description}")
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield Display(bar)
