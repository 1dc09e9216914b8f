"""Set up a suite's `customer` and `tool_results` around its target."""

from collections.abc import Sequence
from functools import cache

from consistency.cache import NO_CACHE
from consistency.errors import ConsistencyError
from consistency.models.backends import open_model
from consistency.models.protocol import Backend, Request, Templated
from consistency.models.providers.function import find_function
from consistency.models.providers.recorded import RecordedReplies
from consistency.models.providers.tools import ToolResults
from consistency.records.groups import Group, Reply
from consistency.suite.checked import CheckedSuite
from consistency.suite.drafts import fill
from consistency.suite.schema import CustomerSchema
from consistency.suite.vary.registry import in_the_manner_of
from consistency.targets.budget import Budget
from consistency.targets.customers import Brief, Customer, CustomerFunction
from consistency.targets.fetching import Store
from consistency.targets.setup import TargetSetup
from consistency.targets.talks import Talking
from consistency.targets.target import Target
from consistency.targets.wrappers import through_store


def in_conversation(
    inner: Target, suite: CheckedSuite, groups: Sequence[Group], setup: TargetSetup, store: Store
) -> Target:
    """Return a target whose every reply is a whole conversation, if the suite has those."""
    if not suite.schema.has_conversations:
        return inner
    keys, tool_results = suite.schema.customer, suite.schema.tool_results
    by_id = {group.id: group for group in groups}

    @cache
    def brief(question: str) -> Brief:
        values = suite.drafts[question][0].values if question in suite.drafts else {}
        goal, facts = (fill(keys.goal, values), fill(keys.facts, values)) if keys else ("", "")
        return Brief.of(by_id[question], suite.language, goal, facts)

    def brief_for(request: Request) -> Brief:
        assert request.place
        return brief(request.place.question)

    def in_its_manner(request: Request, text: str) -> str:
        assert request.place
        variant = by_id[request.place.question].variants[request.place.variant]
        return in_the_manner_of(variant.name, text, variant.language or suite.language, suite.vary)

    return Talking(
        inner,
        _customer(keys, suite, setup, store) if keys else None,
        ToolResults(tool_results) if tool_results else None,
        keys.turns if keys else 1,
        keys.until if keys else (),
        brief_for,
        in_its_manner,
    )


def _customer(keys: CustomerSchema, suite: CheckedSuite, setup: TargetSetup, store: Store) -> Customer:
    """A function's messages are not paid for, so no budget counts them."""
    if keys.model not in setup.customers:
        setup.customers[keys.model] = _open(keys, setup), []
    model, paid_for = setup.customers[keys.model]
    if is_a_function := isinstance(model, CustomerFunction):
        # The replies of local weights are stored for good, and a function can change unseen.
        own = NO_CACHE if setup.model.fingerprinted else store.behind if isinstance(store, Budget) else store
        target = through_store(model, own)
    else:
        target = through_store(model, store, meter=setup.meter)
    return Customer(target, is_a_function, suite.sampling.temperature, paid_for)


def _open(keys: CustomerSchema, setup: TargetSetup) -> Backend:
    options = setup.options.for_helper("customer", keys.base_url)
    if keys.model.startswith("python:"):
        function, source = find_function(keys.model.removeprefix("python:"), "customer")
        return CustomerFunction(function, keys.model, options, source)
    if isinstance(model := open_model(keys.model, options, setup.cache), RecordedReplies):
        raise ConsistencyError("Recorded replies cannot play the customer. Name a chat model or a function.")
    return model


def unseen_outcome(suite: CheckedSuite, replies: Sequence[Reply], setup: TargetSetup) -> str | None:
    """Return why a pass would speak of calls that no conversation came to, if it would."""
    whole = [reply for reply in replies if reply.turns and not reply.failed]
    called = {call.name for reply in whole for call in reply.tool_calls or ()}
    if whole and not called and isinstance(setup.model, Templated) and (cause := setup.model.unmet_path(len(whole))):
        return cause
    until = suite.schema.customer.until if suite.schema.customer else []
    if not (until and whole and called.isdisjoint(until)):
        return None
    return (
        f"None of the {len(whole):,} conversations came to a call of {' or '.join(until)}. Check the name under "
        "`until`, raise `turns`, or give the customer the `facts` that the assistant asks for."
    )
