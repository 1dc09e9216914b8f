"""The model card of a fixed model. It quotes no prompt or reply, so it can be published where the suite cannot."""

import json

from consistency.records.fix import POLICY_GRADIENT, FixRecord
from consistency.reporting.markdown import escaped, table
from consistency.reporting.rows import choice_of, guard_tables, headline, histories_of
from consistency.reporting.text import interval_of, value_of


def model_card(record: FixRecord) -> str:
    assert record.after
    original = record.before.model
    # A folder's path would mean nothing to a reader, and the Hub refuses it.
    base = f"base_model: {json.dumps(original.spec)}\n" if original.commit else ""
    name = f"{original.spec} at {original.commit}" if original.commit else "a local model"
    name = name if original.fingerprint else original.spec
    winner = next(each for each in record.candidates if each.chosen)
    parts = [each for each in record.candidates if each.kind == "adapter"] if winner.kind == "merge" else [winner]
    grpo = any(POLICY_GRADIENT in one.terms for each in parts for one in (each, *each.other_courses.values()))
    tags = "library_name: transformers\n" * (not record.change) + f"tags: [consistency{', grpo' * grpo}]"
    blocks = [
        f"---\n{base}pipeline_tag: text-generation\n{tags}\n---",
        f"# {'Prepared' if record.change else 'Trained'} for {escaped(', '.join(record.splits))}: {headline(record)}",
        escaped(
            f"`consistency fix` made this model from {name} (fingerprint {original.fingerprint or 'unknown'}), with "
            f"seed {record.seed}. The original's licence and limits still apply. The results hold for the suites' "
            "prompts and settings, and do not show that the model is fair in general."
        ),
        *map(escaped, record.reasons),
    ]
    for before, after in zip(record.before.suites, record.after.suites, strict=True):
        rows = (
            [old.text, *(f"{value_of(each)} ({interval_of(each)}), {each.verdict}" for each in (old, new))]
            for old, new in zip(before.assertions, after.assertions, strict=True)
        )
        blocks += [
            f"## {after.groups} held-out questions of {escaped(after.name)}",
            table(["Assertion", "Before (90% interval)", "After (90% interval)"], rows),
        ]
    for title, (headings, *cells) in guard_tables(record):
        blocks += [f"## {escaped(title)}", table(headings, cells)]
    if record.change:
        cues = [[each.kind, each.outcome] for each in record.cues]
        blocks += [
            "## Use",
            "The weights are the original's. Call it through `consistency.wrap(FOLDER, chat)`, which adds to the "
            "system message what system.txt adds, and takes out: "
            + escaped(", ".join(record.change.blinds) or "nothing")
            + ".",
            *([table(["Other cues", "Result"], cues)] if cues else []),
        ]
        return "\n\n".join(blocks) + "\n"
    blocks += [
        "## Training",
        "\n".join(f"- {escaped(line)}" for line, _ in histories_of(record.candidates)),
        escaped(choice_of(record.candidates).removeprefix("* ")),
        "\n".join(f"    {line}" for line in json.dumps(record.recipe, indent=2).splitlines()),
    ]
    return "\n\n".join(blocks) + "\n"
