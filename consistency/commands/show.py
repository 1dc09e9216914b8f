"""`consistency show`."""

import json
from argparse import Namespace

from rich.console import Console

from consistency.authoring.frozen import frozen_suite
from consistency.authoring.writing import as_yaml, write_new
from consistency.models.prices import estimate
from consistency.reporting.prompts import print_extent, print_prompts
from consistency.reporting.terminal import plain
from consistency.suite.conftests import find_suite
from consistency.suite.load import load_suite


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
        turns = sum(
            1 + sum(each.live for each in variant.messages) for group in suite.groups for variant in group.variants
        )
        console.print(plain(estimate(options.model, turns * suite.sampling.samples, suite.groups, suite.sampling)))
    if options.freeze:
        write_new(options.freeze, as_yaml(frozen_suite(suite, options.freeze.parent)))
        console.print(plain(f"Wrote {options.freeze}."), soft_wrap=True)
    return 0
