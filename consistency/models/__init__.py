"""The back ends that give replies."""

import os
from pathlib import Path

from consistency.privacy import switch_off_telemetry

switch_off_telemetry()
# Large tensors then take far fewer page faults. torch reads this at its first allocation.
if Path("/sys/kernel/mm/transparent_hugepage").exists():
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
