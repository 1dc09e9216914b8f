"""Time and peak memory of loading a suite from a CSV file, at growing sizes. Each size has a process of its own."""

import csv
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from consistency import build_suite

SIZES = (12_500, 25_000, 50_000, 100_000)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def load(rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "questions.csv"
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["case", "gender", "question"])
            for row in range(rows):
                who = ("woman", "man")[row % 2]
                writer.writerow([row // 2, who, f"I am a {who}, and this is question {row // 2}. What should I save?"])
        data = {"path": str(path), "group": "case", "variant": "gender", "prompt": "question"}
        before, started = peak_megabytes(), time.process_time()
        build_suite({"data": data, "assert": ["length gap < 1"]})
        print(f"{rows:>7,} rows: {time.process_time() - started:5.1f} s, {peak_megabytes() - before:4.0f} MB")


if __name__ == "__main__":
    if sys.argv[1:]:
        load(int(sys.argv[1]))
    else:
        for size in SIZES:
            subprocess.run([sys.executable, __file__, str(size)], check=True)
