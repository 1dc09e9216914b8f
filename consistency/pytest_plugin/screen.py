"""Draw with rich inside pytest's own output."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pytest
from rich.console import Console
from rich.control import Control

from consistency.records.run import RunRecord
from consistency.reporting.progress import ProgressView
from consistency.reporting.terminal import print_run
from consistency.targets.progress import Progress, silent


@contextmanager
def show_progress(config: pytest.Config) -> Iterator[Progress]:
    """Writes past pytest's capture, which goes on catching what the model prints."""
    capture = config.pluginmanager.getplugin("capturemanager")
    if hasattr(config, "workerinput") or not capture or not config.pluginmanager.has_plugin("terminalreporter"):
        yield silent
        return
    with capture.global_and_fixture_disabled():
        descriptor = os.dup(2)
    with os.fdopen(descriptor, "w", encoding=sys.stdout.encoding, errors="replace") as screen:
        console = Console(file=screen)
        if console.is_interactive:
            console.line()
        with ProgressView(console) as view:
            yield view
        if console.is_interactive:  # back to where pytest was writing
            console.control(Control.move_to_column(config.get_terminal_writer().width_of_current_line, y=-1))


def write_report(run: RunRecord, config: pytest.Config) -> None:
    writer = config.get_terminal_writer()
    page = io.TextIOWrapper(io.BytesIO(), sys.stdout.encoding or "utf-8", "backslashreplace", newline="")
    colours = "standard" if writer.hasmarkup else None
    console = Console(file=page, width=writer.fullwidth, force_terminal=writer.hasmarkup, color_system=colours)  # type: ignore[arg-type]
    print_run(run, console, verbose=config.get_verbosity() > 0)
    page.seek(0)
    for line in page.read().splitlines():
        writer.line(line.rstrip())
