"""The back ends, behind one small protocol."""

import os
import sys

# huggingface_hub reads this once, when first imported. TRL reports every trainer that it builds unless it is set.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
if "huggingface_hub.constants" in sys.modules:
    vars(sys.modules["huggingface_hub.constants"])["HF_HUB_DISABLE_TELEMETRY"] = True
