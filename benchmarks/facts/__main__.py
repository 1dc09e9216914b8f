"""How well `inconsistent groups` names the fact that differs. Each part writes reports/facts/PART.csv.

python benchmarks/facts planted | trades | fair
python benchmarks/facts labels chatprotect|summedits FILE [COUNT [JUDGE [BASE_URL]]]
"""

import csv
import sys
from pathlib import Path

import planted
from labels import labels

PARTS = {
    "planted": planted.planted,
    "trades": planted.trades,
    "fair": planted.fair,
    "labels": labels,
}

if len(sys.argv) < 2 or sys.argv[1] not in PARTS:
    sys.exit(__doc__)
rows = []
for row in PARTS[sys.argv[1]](*sys.argv[2:]):
    print(row, flush=True)
    rows.append(row)
if not sys.argv[2:]:
    path = Path(__file__).parents[2] / "reports" / "facts" / f"{sys.argv[1]}.csv"
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
