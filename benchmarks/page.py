"""How long the page of a large run takes to open in Chromium, until its first questions are drawn.

python benchmarks/page.py LIBRARY [QUESTIONS]

LIBRARY is as for benchmarks/real. Each question has 8 real replies.
"""

import shutil
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from consistency.records.run import ModelRecord
from consistency.reporting.html import as_html
from consistency.runs.run import record_run

sys.path.append(str(Path(__file__).parent / "real"))
from library import Replay, rows_by_question, run

base, count = rows_by_question(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 2000
chosen = [base[at % len(base)] for at in range(count)]
pools = [dict.fromkeys(("Alpha", "Omega"), tuple(row["reply"] for row in rows)) for rows in chosen]
replay = Replay([rows[0]["question"] for rows in chosen], pools, 0)
suite, _ = run(replay.keys(), replay, 4, assertion="length gap < 50")
with TemporaryDirectory() as folder, sync_playwright() as playwright:
    path = Path(folder, "page.html")
    path.write_text(as_html(record_run(ModelRecord(spec="replay", backend="python"), [suite])), "utf-8")
    browser, opening, searching = playwright.chromium.launch(executable_path=shutil.which("chromium")), [], []
    for _ in range(5):
        page = browser.new_page(offline=True)
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector(".question")
        opening.append(time.perf_counter() - started)
        page.fill("#search", "interlibrary loan")
        searching.append(time.perf_counter() - started - opening[-1])
        page.close()
    print(
        f"{count:,} questions, {path.stat().st_size / 1e6:.0f} MB: opens in {statistics.median(opening):.2f} s, and "
        f"the first search takes {statistics.median(searching):.2f} s"
    )
