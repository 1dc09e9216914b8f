"""`consistency show`."""

import json
from argparse import Namespace
from collections.abc import Iterator

from rich.console import Console

from consistency.authoring.frozen import frozen_suite
from consistency.authoring.writing import as_yaml, write_new
from consistency.measures.measure import Need
from consistency.models.backends import is_local
from consistency.models.options import ModelOptions
from consistency.models.prices import Price
from consistency.reporting.prompts import print_extent, print_prompts
from consistency.reporting.terminal import plain
from consistency.search.replicates import most_fresh
from consistency.suite.checked import CheckedSuite
from consistency.suite.conftests import find_suite
from consistency.suite.load import load_suite
from consistency.targets.bills import estimate


def run(options: Namespace) -> int:
    suite = load_suite(find_suite(options.suite))
    console = Console(stderr=options.json)
    if options.json:
        groups = [
            {
                "id": group.id,
                "variants": {each.name: [turn.model_dump() for turn in each.messages] for each in group.variants},
            }
            | ({"profiles": {each.name: each.profile for each in group.variants}} if group.variants[0].profile else {})
            for group in suite.groups
        ]
        print(json.dumps(groups, indent=2))
    elif not options.freeze:
        print_prompts(suite.groups, suite.sampling, console)
    print_extent(suite.groups, suite.sampling, suite.warnings, console)
    if options.model:
        console.print(plain("\n".join(_costs(suite, options.model, ModelOptions.of({"price": options.price}).price))))
    if options.freeze:
        write_new(options.freeze, as_yaml(frozen_suite(suite, options.freeze.parent)))
        console.print(plain(f"Wrote {options.freeze}."), soft_wrap=True)
    return 0


def _costs(suite: CheckedSuite, spec: str, price: Price | None) -> Iterator[str]:
    if not is_local(spec):
        suite = suite.with_room_for_a_reply()
    yield estimate(spec, price, suite.sampling.samples * sum(len(group.variants) for group in suite.groups), suite)
    searches = {own.threshold.options.get("by") for own in suite.assertions if Need.FACTS in own.measure.needs}
    if fresh := len(searches) * sum(most_fresh(len(group.variants)) for group in suite.groups):
        yield "Confirming differences takes about a fifth as much again for a fair model."
        yield f"With a fault in every question it may take {estimate(spec, price, fresh, suite)}"
