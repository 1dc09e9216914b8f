"""Time this package beside the tools that do the same work. Run it on an idle Linux machine.

python benchmarks/speed [WORK ...]
"""

import argparse

import accelerator
import hosted
import local
import measures
import plugin

RACES = (
    local.replies,
    local.long_replies,
    local.vllm,
    local.scores,
    local.choices,
    local.step,
    local.long_step,
    hosted.server,
)
WORK = {
    each.__name__: each
    for each in (*RACES, plugin.idle, plugin.cached, plugin.growth, measures.measures, accelerator.gpu)
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("work", nargs="*", help=f"of {', '.join(WORK)} (default: all)")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--runs", type=int, default=3)
options = parser.parse_args()
if unknown := set(options.work) - set(WORK):
    parser.error(f"unknown work: {', '.join(unknown)}")
for name in options.work or WORK:
    print(f"{name}: {WORK[name](options.model, options.runs)}", flush=True)
