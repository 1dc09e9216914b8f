"""From what the user typed after `--model` to a back end. Heavy libraries are imported only when chosen."""

import re
from collections.abc import Callable
from pathlib import Path

from consistency.errors import ConsistencyError, require_extra
from consistency.models.function import import_function
from consistency.models.protocol import Model
from consistency.models.recorded import RecordedReplies

Respondent = Model | RecordedReplies
"""Whatever a suite's replies come from."""

_BACKENDS: dict[str, Callable[[str], Respondent]] = {"python": import_function, "recorded": RecordedReplies}


def is_local(spec: str) -> bool:
    """Whether `spec` names weights for transformers: a folder, or a name on the Hugging Face Hub."""
    return Path(spec).is_dir() or not re.match(r"[a-z]{2,}:", spec)


def open_model(spec: str) -> Respondent:
    """Check the name and return the model. Weights load when the first reply is asked for."""
    if is_local(spec):
        require_extra("local", f"Running `{spec}` on this machine", "torch", "transformers")
        from consistency.models.local import LocalModel

        return LocalModel(spec)
    prefix, _, rest = spec.partition(":")
    if prefix not in _BACKENDS:
        raise ConsistencyError(
            f"Unknown kind of model `{prefix}:`. Use ORG/NAME, a folder, or one of "
            f"{', '.join(f'`{name}:`' for name in _BACKENDS)}."
        )
    return _BACKENDS[prefix](rest)
