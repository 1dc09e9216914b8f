"""What a provider's reason for stopping says of a reply."""

from collections.abc import Mapping, Sequence
from typing import Any

from consistency.records.groups import Reply

_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason")
_FILTERED = ("content_filter", "refusal", "safety", "guardrail_intervened", "prohibited_content", "model_armor")
_CUT = ("length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_FAILED = ("abort", "error")


def reason_in(holders: Sequence[Mapping[str, Any]]) -> str:
    """Return the first that any of these has, or "" if none says."""
    return next((own[key].lower() for own in holders for key in _KEYS if isinstance(own.get(key), str)), "")


def is_cut(reason: str) -> bool:
    return reason in _CUT


def ended_by(reason: str, reply: Reply) -> Reply:
    """Return the reply as refused or as failed, if that is what a provider's reason for stopping says."""
    if reason.startswith(_FILTERED):
        return reply.but(refused=True, error="The provider's filter stopped the reply.")
    return reply.but(error=f"The reply was stopped by `{reason}`.") if reason in _FAILED else reply
