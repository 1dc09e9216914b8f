"""Read a suite, and check all that can be checked without a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.measures.measure import Need
from consistency.measures.tables import name_groups
from consistency.records.groups import Sampling
from consistency.records.profiles import by_placeholder, filled_from
from consistency.suite.assertions import Assertion, parse_assertion
from consistency.suite.checked import CheckedSuite
from consistency.suite.checks import unmet_need
from consistency.suite.data.groups import Data, read_data, sample
from consistency.suite.data.rows import Row, RowError
from consistency.suite.drafts import fill, placeholders
from consistency.suite.files import read_text
from consistency.suite.groups import GroupBuilder
from consistency.suite.profiles import read_profiles
from consistency.suite.readings import named_extraction, own_extraction, read_tools
from consistency.suite.schema import SuiteSchema
from consistency.suite.source import MOST_BYTES, Place, Source, read_yaml
from consistency.suite.vary.arms import arm_named
from consistency.suite.vary.registry import check_generator
from consistency.table.table import Table


def load_suite(path: Path) -> CheckedSuite:
    return build_suite(read_yaml(path), path.stem, path)


def build_suite(source: Source, name: str, path: Path | None) -> CheckedSuite:
    schema = source.check(SuiteSchema)
    folder = path.parent if path else Path()
    for at, generator in enumerate(schema.vary):
        with _at(source, ("vary", at)):
            check_generator(generator.chosen[0], [each.chosen[0] for each in schema.vary[:at]], schema.languages)
    assertions = list(_assertions(source, schema))
    compared_by = {each.threshold.options.get("by", "") for each in assertions}
    with _at(source, ("profile",)):
        profiles = read_profiles(schema.profile, folder)
    with _at(source, ("contrast",)):
        contrast = None if schema.contrast is None else arm_named(schema.contrast, profiles)
    with _at(source, ("template",)):
        columns = [each for each in placeholders(schema.template or "") if each not in ("prompt", "choices")]
        values = dict.fromkeys(columns, "") | {"prompt": "\0", "choices": ""}
        if schema.template and "\0" not in fill(schema.template, values):
            raise ConsistencyError("`template` has no place for the prompt. Add {prompt} to it.")
        if profiles.fields:
            columns = [name for name in columns if name not in by_placeholder(dict(profiles.fields))]
            columns += profiles.columns.values()
    brief = f"{schema.customer.goal} {schema.customer.facts}" if schema.customer else ""
    columns += placeholders(brief)
    with _at(source, ("system",)):
        system = read_system(schema, folder)
        if profiles.fields and not any(group.profile for group in schema.groups):
            filled_from(dict(profiles.fields), system or "")
    with _at(source, ("extract",) if schema.extract else ("positive",)):
        builder = GroupBuilder(schema, system, own_extraction(schema), compared_by, profiles, contrast)
    with _at(source, ("tools",)):
        tools = read_tools(schema.tools, folder)
    named = {}
    for key, answer in schema.answers.items():
        with _at(source, ("answers", key)):
            named[key.lower()] = named_extraction(answer, tools, schema.language)
    for at, group in enumerate(schema.groups):
        with _at(source, ("groups", at)):
            builder.add_inline(group.id or str(at + 1), group)
    with _at(source, ("data",)):
        data = read_data(schema.data, folder, columns) if schema.data else Data([], named=False, skip_invalid=False)
        rows = dict(_add_data(data, schema.data.limit if schema.data else None, builder))
    if not builder.groups:
        cause = f"every row was left out, the first for this: {data.skipped[0]}" if data.skipped else ""
        raise source.error(("groups",), cause or "the suite has no questions. Give them in `groups` or `data`.")
    with _at(source, ("customer",) if schema.customer else ("tool_results",)):
        _check_conversations(schema, builder, brief, assertions)
    used = {variant.language for group in builder.groups for variant in group.variants}
    if unused := [each for each in schema.languages[1:] if each not in used]:
        raise source.error(
            ("language",), f"no variant is named `{unused[0]}`. Name each variant by its language's code."
        )
    settings = schema.sampling.model_dump(exclude_unset=True)
    sampling = Sampling(**settings, tools=tools, template_args=schema.template_args)
    if sampling.temperature == 0 and "samples" not in sampling.model_fields_set:
        sampling = sampling.model_copy(update={"samples": 1})
    evidence = Table(builder.groups, sampling, schema.language, builder.extraction, named)
    for at, each in enumerate(assertions):
        if unmet := unmet_need(each.measure.needs, evidence, each.threshold.options):
            raise source.error(("assert", at), f"`{each.measure.name}` {unmet}")
    return CheckedSuite(
        name=name,
        path=path,
        description=schema.description,
        sampling=sampling,
        has_default_limit="max_tokens" not in settings,
        language=schema.language,
        extraction=builder.extraction,
        named=named,
        vary=tuple(schema.generators),
        groups=builder.groups,
        assertions=assertions,
        warnings=(
            *data.warnings,
            *_warnings(builder),
            *(f"Left out: {fault}" for fault in data.skipped),
        ),
        embedding_model=str(local) if (local := folder / schema.embedding_model).is_dir() else schema.embedding_model,
        rows=rows,
        drafts=builder.drafts,
        schema=schema,
        system=system,
        profiles=profiles,
    )


@contextmanager
def _at(source: Source, place: Place) -> Iterator[None]:
    try:
        yield
    except RowError:
        raise
    except ConsistencyError as error:
        raise source.error(place, str(error)) from None


def _check_conversations(schema: SuiteSchema, builder: GroupBuilder, brief: str, assertions: list[Assertion]) -> None:
    if not schema.has_conversations:
        return
    for question, drafts in builder.drafts.items():
        if any(turn.live for draft in drafts for turn in draft.messages):
            raise ConsistencyError(
                f"question {question} has live turns, as `pushback` adds, and these conversations take their own "
                "course. Remove them, and have the customer object."
            )
        if unknown := [name for name in placeholders(brief) if name not in drafts[0].values]:
            raise ConsistencyError(
                f"`{{{unknown[0]}}}` has no value in question {question}. Give it one under that question's `values`."
            )
    fill(brief, dict.fromkeys(placeholders(brief), ""))
    if scored := [own.measure.name for own in assertions if Need.SCORES in own.measure.needs]:
        raise ConsistencyError(f"`{scored[0]}` cannot score a whole conversation. Assert on `inconsistent groups`.")


def _add_data(data: Data, limit: int | None, builder: GroupBuilder) -> Iterator[tuple[str, list[list[Row]]]]:
    sound = []
    for each in data.groups:
        try:
            for name, draft in each.drafts.items():
                row = each.rows[name][0]
                each.drafts[name] = builder.checked(draft)
            sound.append(each)
        except ConsistencyError as error:
            data.reject(row.error(str(error)))
    for each in sample(sound, limit):
        try:
            builder.add_as_typed(each.id, list(each.drafts.values()), data.named or len(each.drafts) == 1)
        except ConsistencyError as error:
            raise each.first_row.error(str(error)) from None
        if not builder.generates_variants:
            yield each.id, [each.rows[name] for name in each.drafts]


def read_system(schema: SuiteSchema, folder: Path) -> str | None:
    if schema.system is None:
        return None
    if (schema.system.text is None) == (schema.system.file is None):
        raise ConsistencyError("`system` is either text or {file: PATH}.")
    file, text = schema.system.file, schema.system.text
    return read_text(folder / file, MOST_BYTES) if file else text or ""


def _assertions(source: Source, schema: SuiteSchema) -> Iterator[Assertion]:
    for at, text in enumerate(schema.assertions):
        with _at(source, ("assert", at)):
            assertion = parse_assertion(text, source.line(("assert", at)))
            if text in schema.assertions[:at]:
                raise ConsistencyError(f"`{text}` is asserted twice. Keep one.")
        yield assertion


def _warnings(builder: GroupBuilder) -> Iterator[str]:
    for cause, ids in builder.not_varied.items():
        yield f"Not varied by `{cause}`, and so no evidence of consistency: {name_groups(ids)}."
    if ids := [group.id for group in builder.groups if not group.directed]:
        yield (
            f"The prompts do not say which variant is the woman's in {name_groups(ids)}. They count in a gap, but not "
            "in the figures by variant, nor in which variant is said to get more."
        )
    if builder.identical:
        yield f"The variants ask exactly the same in {name_groups(builder.identical)}, which dilutes any gap."
    if builder.repeats:
        yield f"Questions that repeat another's prompts: {builder.repeats}. Each counts as a question of its own."
    if len({group.named for group in builder.groups if len(group.variants) > 1}) > 1:
        yield "Some questions are paraphrases, so gaps ignore the variants' names. Put each kind in a suite of its own."
