"""Keep what a back end is asked within the meter."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from consistency.errors import ConsistencyError
from consistency.models.local.weights import WeightsModel
from consistency.models.prices import price_of, spent_on
from consistency.models.protocol import Backend, Request, Stateful
from consistency.records.groups import Reply, Sampling
from consistency.targets.meter import Meter
from consistency.targets.target import Replies

_OF_LENGTH = {"max_tokens", "max_completion_tokens", "max_output_tokens", "n"}
_TEMPLATE = 200
"""The tokens allowed for what a server puts around a prompt."""


@dataclass(frozen=True)
class Budgeted:
    """It asks for as many replies as the meter allows, and then raises if that was not all.

    In dollars, the most that a request can cost is set aside before it is sent, and the rest is given back after.
    """

    inner: Backend
    meter: Meter

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Replies:
        counts = self.inner.requests_for(requests) if isinstance(self.inner, Stateful) else [1] * len(requests)
        costs: Sequence[float] = counts
        if self.meter.in_dollars:
            costs = [count * self._most(request, sampling) for count, request in zip(counts, requests, strict=True)]
        start, spec = 0, None if isinstance(self.inner, WeightsModel) else self.inner.describe().spec
        while start < len(requests):
            if not (allowed := self.meter.take(costs[start:])):
                raise self.meter.exhausted(sum(counts[start:]))
            for index, reply in self.inner.generate(requests[start : start + allowed], sampling):
                if spec:
                    self.meter.count(spec, counts[start + index])
                if self.meter.in_dollars:
                    self._settle(costs[start + index], reply)
                yield start + index, reply
            start += allowed

    def _most(self, request: Request, sampling: Sampling) -> float:
        """No token is shorter than a byte."""
        if isinstance(self.inner, WeightsModel):
            return 0
        sent = json.dumps([[turn.model_dump() for turn in request.messages], sampling.tools], ensure_ascii=False)
        spec, extra = (described := self.inner.describe()).spec, described.extra
        if isinstance(extra, dict) and (overriding := sorted(extra.keys() & _OF_LENGTH)):
            raise ConsistencyError(
                f"A budget in dollars cannot be kept while `extra` sets `{overriding[0]}`. Use the suite's `sampling`."
            )
        most = price_of(spec, 1, len(sent.encode()) + _TEMPLATE, sampling.max_tokens, given=self.meter.price)
        if most is None:
            raise ConsistencyError(
                f"The budget is in dollars, and the price of {spec} is not known. Give the dollars for a million "
                "tokens in and out, such as --consistency-price=5,25 (--price in a command), or count replies."
            )
        return most

    def _settle(self, set_aside: float, reply: Reply) -> None:
        """A reply whose tokens were not counted is taken to have cost the most."""
        if (paid := spent_on(self.inner.describe().spec, [reply], self.meter.price)) is not None:
            self.meter.give_back(set_aside - paid)
