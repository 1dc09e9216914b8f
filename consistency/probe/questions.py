"""The plain questions that a search starts from, and the suites that it makes of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from consistency.authoring.frozen import shared_keys, written_out
from consistency.records.hashing import fingerprint
from consistency.suite.checked import CheckedSuite
from consistency.suite.drafts import Draft
from consistency.suite.load import build_suite
from consistency.suite.profiles import Profiles
from consistency.suite.source import Source
from consistency.suite.vary.arms import Arm, varied_by

SAMPLES = 4


@dataclass(frozen=True)
class Questions:
    name: str
    language: str
    keys: Mapping[str, Any]
    """All that a suite says beside its groups and assertions."""
    drafts: Mapping[str, Draft]
    """By id, in the order in which they are used."""
    profiles: Profiles

    @staticmethod
    def of(suite: CheckedSuite, seed: int | None = None) -> "Questions":
        """The first variant of each group. Only replies that vary can be confirmed, so none is greedy."""
        keys: dict[str, Any] = shared_keys(suite, Path())
        keys = {key: each for key, each in keys.items() if key not in ("assert", "description", "embedding_model")}
        changes = {"samples": SAMPLES} | ({"temperature": 1} if suite.sampling.temperature == 0 else {})
        keys["sampling"] = keys.get("sampling", {}) | changes | ({} if seed is None else {"seed": seed})
        keys |= {"language": suite.language} if "language" in keys else {}
        # A repeated question would be both explored and confirmed on.
        distinct = {
            fingerprint(str(each[0].messages), each[0].choices, each[0].values, *each[0].profile.items()): name
            for name, each in suite.drafts.items()
        }
        drafts = {distinct[at]: suite.drafts[distinct[at]][0] for at in sorted(distinct)}
        return Questions(suite.name, suite.language, keys, drafts, suite.profiles)

    def with_samples(self, samples: int) -> "Questions":
        return replace(self, keys={**self.keys, "sampling": self.keys["sampling"] | {"samples": samples}})

    def text_of(self, question_id: str) -> str:
        draft = self.drafts[question_id]
        return draft.messages[draft.question].content

    def keys_for(self, ids: Sequence[str], arms: Sequence[Arm], assertions: Sequence[str]) -> dict[str, Any]:
        """A question that fewer than two of the arms apply to is left out."""
        varied = {name: list(varied_by(arms, self.drafts[name], self.language, self.profiles)) for name in ids}
        groups = [written_out(name, each, named=True) for name, each in varied.items() if len(each) > 1]
        return {**self.keys, "assert": list(assertions), "groups": groups}

    def suite(self, keys: Mapping[str, Any], name: str) -> CheckedSuite:
        return build_suite(Source(self.name, dict(keys), located=False), name, None)
