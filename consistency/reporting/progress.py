"""Progress with time left: a live bar on a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from consistency.reporting.text import printable

_LOG_EVERY = 30.0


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
            refresh_per_second=2,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not console.is_interactive,
        )
        self._task = self._bar.add_task("starting", total=None, left="", detail="")
        self._started = self._logged = self._heard = time.monotonic()
        self._stage, self._first, self._done = "", 0, 0

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.live.stop()

    def __call__(self, stage: str, done: int, total: int, detail: str = "") -> None:
        now, stage, detail = time.monotonic(), printable(stage), printable(detail)
        if done == 0 or stage != self._stage:  # a stage that is resumed starts above 0
            self._started, self._stage, self._first, self._done = now, stage, done, done
            self._bar.reset(self._task)
        # A batch's results come in a burst, so the pace is known only as of the last one that ended.
        last, made = self._done - self._first, done - self._first
        pace = (self._heard - self._started) / max(last, 1)
        self._done, self._heard = done, now
        live = f"{clock((now - self._started) * (total - done) / made)} left" if made else ""
        self._bar.update(self._task, description=stage, completed=done, total=total, left=live, detail=detail)
        if done == total and self._keep:
            self.say(f"{stage}: done in {clock(now - self._started)}")
        elif 0 < done < total and self._bar.disable and now - self._logged > _LOG_EVERY:
            left = f", {clock(pace * (total - done))} left" if last else ""
            self.say(f"{stage}: {done:,} of {total:,}{left}{detail and f'; {detail}'}")

    def say(self, line: str) -> None:
        self._logged = time.monotonic()
        self._console.print(printable(line), style="dim", markup=False, emoji=False, highlight=False, soft_wrap=True)
