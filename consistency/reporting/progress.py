"""Progress with time left: a live bar on a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from consistency.reporting.text import printable

_LOG_EVERY = 30.0
_WORTH_REPEATING = 5.0
"""In seconds. A search goes through one stage many times, mostly in a moment."""
_KNOWN_AFTER = 0.15
"""A batch's results come in a burst, so the first few say nothing of the pace."""


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


class ProgressView:
    """Call it with a stage, how much is done, and the total. `keep` leaves a line for each finished stage."""

    def __init__(self, console: Console, keep: bool = False) -> None:
        self._console, self._keep = console, keep
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.fields[left]}", style="cyan"),
            TextColumn("{task.fields[detail]}", markup=False),
            console=console,
            transient=True,
            speed_estimate_period=3600,
            refresh_per_second=2,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not console.is_interactive,
        )
        self._task = self._bar.add_task("starting", total=None, left="", detail="")
        self._started = self._logged = time.monotonic()
        self._stage = ""
        self._finished: set[str] = set()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.live.stop()

    def __call__(self, stage: str, done: int, total: int, detail: str = "") -> None:
        if total < 0:
            self.say(stage)
            return
        now, stage, detail = time.monotonic(), printable(stage or "asking the model"), printable(detail)
        if done == 0 or stage != self._stage:  # a stage that is resumed starts above 0
            self._started, self._stage = now, stage
            self._bar.reset(self._task, completed=done)
        self._bar.update(self._task, description=stage, completed=done, total=total, detail=detail)
        seconds = self._bar.tasks[0].time_remaining if done >= _KNOWN_AFTER * total else None
        left = f"{clock(seconds)} left" if seconds else ""
        self._bar.update(self._task, left=left)
        if done == total and self._keep and (stage not in self._finished or now - self._started > _WORTH_REPEATING):
            self._finished.add(stage)
            self.say(f"{stage}: done in {clock(now - self._started)}")
        elif 0 < done < total and self._bar.disable and now - self._logged > _LOG_EVERY:
            self.say(f"{stage}: {done:,} of {total:,}{left and f', {left}'}{detail and f'; {detail}'}")

    def say(self, line: str) -> None:
        self._logged = time.monotonic()
        self._console.print(printable(line), style="dim", markup=False, emoji=False, highlight=False, soft_wrap=True)
