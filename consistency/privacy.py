"""Hugging Face's libraries and ONNX Runtime report on their use unless told not to."""

import os
import sys

# Each library reads its variable once, when it is first imported.
_SWITCHES = {
    "huggingface_hub.constants": ("HF_HUB_DISABLE_TELEMETRY", True),
    "datasets.config": ("HF_UPDATE_DOWNLOAD_COUNTS", False),
}


def switch_off_telemetry() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    for module, (name, value) in _SWITCHES.items():
        os.environ[name] = str(int(value))
        if module in sys.modules:
            vars(sys.modules[module])[name] = value
