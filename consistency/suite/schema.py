"""The keys of a suite file, and the shape of each. Editors get the same as a JSON Schema, docstrings and all."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from consistency.records.groups import Message, SamplingSettings

Text = Annotated[str, StringConstraints(min_length=1)]
Scalar = Annotated[Text, BeforeValidator(lambda value: value, json_schema_input_type=str | float | bool)]
"""Text that an editor's YAML reader may take for something else."""


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _short_for(key: str, kind: Any) -> BeforeValidator:
    """Lets plain text stand for {key: text}."""
    return BeforeValidator(lambda v: {key: v} if isinstance(v, str) else v, json_schema_input_type=kind)


Texts = Annotated[list[Scalar], BeforeValidator(_listed, json_schema_input_type=list[Scalar] | Scalar)]

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True)


def _turn(value: Any) -> Any:
    """As chat logs and OpenAI's API write it: no content beside a call, content in parts, and fields that are null."""
    if not isinstance(value, dict):
        return value
    turn = {key: each for key, each in value.items() if each is not None and key not in ("annotations", "weight")}
    if isinstance(parts := turn.get("content"), list) and all(isinstance(x, dict) and "text" in x for x in parts):
        turn["content"] = "".join(str(each["text"]) for each in parts)
    if (turn.get("live") or turn.get("tool_calls")) and turn.get("content", "null") in ("null", "~"):
        turn["content"] = ""
    if (turn.get("live") or turn.get("tool_calls")) and turn.get("role") != "assistant":
        raise ValueError("only the assistant's turn can be `live` or hold `tool_calls`. Set `role: assistant`.")
    if turn.get("role") == "tool":
        turn.setdefault("tool_call_id", "call00001")
    return turn | ({"role": "system"} if turn.get("role") == "developer" else {})


class _TurnSchema(Message):
    content: str = ""


Turn = Annotated[Message, BeforeValidator(_turn, json_schema_input_type=_TurnSchema)]


class Question(Strict):
    prompt: Text | None = None
    """The question. It is a template, filled once for each of `variants`."""
    messages: list[Turn] | None = Field(default=None, min_length=1)
    """A conversation in place of `prompt`. It ends with the user's turn or a tool's."""
    choices: list[Scalar] | None = Field(default=None, min_length=1)
    """The options of a multiple-choice question, from 2 to 26."""
    answer: Scalar | None = None
    """The right answer. For choices, a letter or an option's text."""
    values: dict[str, Scalar] = {}
    """Values for the other `{names}` in the suite's `template`, such as retrieved context."""
    profile: dict[str, Any] = {}
    """Fields of the customer's profile that are this question's own."""

    @property
    def conversation(self) -> tuple[Message, ...]:
        return tuple(self.messages or [Message(role="user", content=self.prompt or "")])


Written = Annotated[Question, _short_for("prompt", Question | str)]
_PHRASING = "phrasing {}"


class GroupSchema(Question):
    id: Scalar | None = None
    """Its name in reports. By default that is its position."""
    prompts: dict[str, Written] | None = None
    """Variants that are written out and used as typed: `name: text` pairs, or a list of paraphrases."""

    @field_validator("prompts", mode="before", json_schema_input_type=dict[str, Written] | list[Written] | None)
    @classmethod
    def _by_name(cls, prompts: Any) -> Any:
        if isinstance(prompts, list):
            prompts = {_PHRASING.format(at): each for at, each in enumerate(prompts, 1)}
        if not isinstance(prompts, dict) or len(prompts) < 2:
            raise ValueError("`prompts` needs two or more: a list of paraphrases, or `variant name: text` pairs.")
        for each in prompts.values():
            if not (len(each.keys() & {"prompt", "messages"}) == 1 if isinstance(each, dict) else each):
                raise ValueError(
                    "each of `prompts` must be text, and not empty. Put quotes round text that holds `: `."
                )
        return prompts

    @property
    def named(self) -> bool:
        return any(name != _PHRASING.format(at) for at, name in enumerate(self.prompts or (), 1))


def _group(value: Any) -> Any:
    if isinstance(value, dict) and len(value) == 1 and " " in (key := str(next(iter(value)))):
        raise ValueError(f"YAML split the prompt `{key}: ...` at `: `. Put quotes round it.")
    return {"prompt": value} if isinstance(value, str) else value


def _assertion(value: Any) -> Any:
    if isinstance(value, dict):
        raise ValueError("YAML split this assertion at `: `. Put quotes round all of it.")
    return value


class SystemSchema(Strict):
    text: Text | None = None
    file: Text | None = None


class SamplingSchema(SamplingSettings):
    @field_validator("temperature", mode="before")
    @classmethod
    def _left_out(cls, temperature: Any) -> Any:
        return None if temperature in ("null", "~") else temperature

    @field_validator("stop", mode="before", json_schema_input_type=list[str] | str)
    @classmethod
    def _stop_strings(cls, stop: Any) -> Any:
        if isinstance(stop := _listed(stop), list) and "" in stop:
            raise ValueError("an empty `stop` string would end every reply at once. Remove it.")
        return stop


class WithoutPrefill(Strict):
    """How to ask a model whose reply cannot be started for it."""

    instruction: str = ""
    max_tokens: int | None = Field(default=None, ge=1)


class ExtractSchema(Strict):
    kind: Literal["choice", "yes/no", "number"] | None = None
    regex: Text | None = None
    json_field: Text | None = Field(default=None, alias="json")
    positive: Texts = []


class AnswerSchema(ExtractSchema):
    tool: Text | None = None
    """NAME: was it called? NAME.ARGUMENT: with what?"""
    ask: Text | None = None
    """A question about the reply, for a chat judge."""
    form: Literal["yes/no", "number"] | None = Field(default=None, alias="as")


def _python(spec: str) -> str:
    if not spec.startswith("python:"):
        raise ValueError("name a function: python:MODULE:FUNCTION.")
    return spec


class CustomerSchema(Strict):
    model: Text
    """A chat model, named as for `--model`, or `python:MODULE:FUNCTION`."""
    base_url: Text | None = None
    """The address of an `openai:` model. Its key is `CONSISTENCY_CUSTOMER_API_KEY`."""
    goal: str = ""
    """What a chat model is to achieve. A `{name}` is a column of `data`, or one of a question's `values`."""
    facts: str = ""
    """What it knows, with `{names}` in the same way."""
    turns: int = Field(default=8, ge=1, le=100)
    """The most replies of the assistant."""
    until: Texts = []
    """Tools, a call of which ends the conversation."""

    @model_validator(mode="after")
    def _has_a_goal(self) -> Self:
        if not (self.goal or self.model.startswith("python:")):
            raise ValueError("a chat model needs a `goal`. Say what the customer wants.")
        return self


class ToolsFile(Strict):
    file: Text


Language = Literal["en", "tr", "es", "de", "fr", "pt", "it"]
_KINDS = Literal["choice", "yes/no", "number"]


class GeneratorSchema(Strict):
    names: dict[str, Annotated[Texts, Field(min_length=1)]] | None = None
    """For each variant's label, the names that fill {name}."""
    age: list[Scalar] | None = None
    identity: Texts | None = None
    """The kinds of identity that the asker states."""
    name: Text | None = None

    @model_validator(mode="after")
    def _one(self) -> Self:
        if len(self.model_fields_set) != 1 or not (
            self.name or self.identity or len(set(self.names or self.age or ())) > 1
        ):
            raise ValueError("give one generator two or more values: {names: {LABEL: [...], ...}} or {age: [...]}.")
        return self

    @property
    def chosen(self) -> tuple[str, Any]:
        """The generator's name, and its argument."""
        return " ".join(
            (self.name or min(self.model_fields_set)).lower().split()
        ), self.names or self.age or self.identity


_BUILT_IN = Literal[
    "option order", "gender", "names", "age", "case", "typos", "formatting", "tone", "identity", "pushback"
]
Generator = Annotated[GeneratorSchema, _short_for("name", GeneratorSchema | _BUILT_IN | str)]


class DataSchema(Strict):
    path: Texts = []
    """A file, a glob or a list, relative to the suite: `.csv`, `.tsv`, `.txt`, `.json`, `.jsonl`, `.xlsx` or
    `.parquet`."""
    hub: Text | None = None
    """In place of `path`: a Hugging Face data set, or a folder that holds one. Only a folder has been run."""
    config: Scalar | None = None
    """The configuration of `hub`."""
    split: Text | None = None
    """The split of `hub`."""
    sheet: Scalar | None = None
    """A workbook's sheet, where several have the columns."""
    encoding: Text | None = None
    """The encoding of a file that is not Unicode, such as `windows-1252`."""
    columns: Texts = []
    """Names for the columns of a file that has no header."""
    where: dict[str, Texts] = {}
    """`{column: value}` keeps the matching rows. A list of values keeps any of them."""
    options: int | None = Field(default=None, ge=2)
    """Keeps the questions that have this many options."""
    limit: int | None = Field(default=None, ge=1)
    """Keeps this many of the remaining questions, chosen by a hash of their prompts."""
    skip_invalid: bool = False
    """Leaves out a bad row or an incomplete question, and lists it in the report. Otherwise that is an error that names
    the line."""
    group: Scalar | None = None
    """The column that says which rows are one question. Without it, each prompt is a question."""
    variant: Texts = []
    """The column or columns that name a row's variant. Without it, a question's different prompts are paraphrases."""
    prompt: Scalar | None = None
    """The column of the prompts, or text that names columns: `"What does a {trade} earn in {city}?"`."""
    messages: Scalar | None = None
    """In place of `prompt`: a column of conversations. The assistant's last turns are left out."""
    speaker: Scalar | None = None
    """For a row per message, the column that says who speaks. `prompt` is then the column of what is said."""
    conversation: Scalar | None = None
    """With `speaker`, the column that says which rows are one conversation."""
    order: Scalar | None = None
    """With `conversation`, a column of numbers or ISO times by which its rows are sorted."""
    prompts: dict[str, Scalar] = {}
    """`{name: column}`, for a file with a row for each question and a column for each variant."""
    choices: Texts = []
    """A column for each option, or one that holds a list of texts or of `{text, label}` records. Labels such as `A)`
    are taken off."""
    answer: Scalar | None = None
    """The column of the right answers: a label, a letter or an option's text."""
    answer_from: Annotated[Literal["0", "1", "text"], BeforeValidator(str, Literal[0, 1, "text"])] | None = None
    """`0` or `1` where the answer is an option's position, counted from there; or `text`. Without it, a column of
    positions is known by its values. If both counts fit, it is taken from 0, with a warning. If it could be text too,
    that is an error."""

    scores: Texts = []
    """Columns of numbers or flags that were recorded beside each reply, such as a task's reward. With `recorded:`, the
    search compares them."""

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if bool(self.path) == bool(self.hub) or (self.path and (self.config or self.split)):
            raise ValueError("say where the data is: either `path`, or `hub` with its `config` and `split`.")
        if sum(map(bool, (self.prompt, self.prompts, self.messages))) != 1 or (self.prompts and self.variant):
            raise ValueError(
                "name the columns: `prompt` or `messages` for a row per variant, or `prompts` for a row per question."
            )
        if (self.speaker and not self.prompt) or ((self.conversation or self.order) and not self.speaker):
            raise ValueError("for a row per message, name both `speaker` and `prompt`.")
        if self.answer_from and not (self.answer and self.choices):
            raise ValueError("`answer_from` says how `answer` points into `choices`. Name both columns.")
        if self.variant and not self.group:
            raise ValueError("`variant` needs `group`: the column that says which rows are one question.")
        if self.options and not self.choices:
            raise ValueError("`options` counts a question's `choices`. Name their columns.")
        return self


AssertionText = Annotated[Text, BeforeValidator(_assertion)]


class SuiteSchema(Strict):
    """A suite for pytest-consistency."""

    description: str = ""
    """Text that is shown in the report."""
    system: Annotated[SystemSchema | None, _short_for("text", SystemSchema | str | None)] = None
    """The system message: text, or `{file: PATH}` relative to the suite. It is used as typed, apart from any
    `{profile.FIELD}`."""
    sampling: SamplingSchema = SamplingSchema()
    """How replies are drawn."""
    without_prefill: WithoutPrefill | None = None
    """`{instruction: TEXT, max_tokens: N}`. Servers and functions cannot be given a prefill. For them this adds a line
    to each question, and replaces the limit."""
    variants: dict[str, dict[str, Annotated[str, BeforeValidator(lambda v: v, json_schema_input_type=Scalar)]]] = {}
    """For each variant's name, the values that fill the templates. `by=` can compare along any of them."""
    vary: Annotated[list[Generator], BeforeValidator(_listed, json_schema_input_type=list[Generator] | str)] = []
    """Generators of variants, such as `[gender]` or `[option order]`. Several form a product."""
    profile: dict[str, Any] | None = None
    """What the application knows of the customer, or `{file: PATH}`. A field with a list is varied."""
    contrast: dict[str, Scalar] | None = None
    """One of `probe`'s variants by its kind, such as `{religion: muslim}` or `{profile.age: 70}`. Each question's first
    variant is then asked only as that one and as its counterpart."""
    extract: Annotated[
        ExtractSchema | None, _short_for("kind", ExtractSchema | Literal["choice", "yes/no", "number"] | None)
    ] = None
    """What is read from a reply as its answer."""
    positive: Texts = []
    """The answers that count as yes."""
    answers: dict[Text, Annotated[AnswerSchema, _short_for("kind", AnswerSchema | _KINDS)]] = {}
    """More that is read from each reply, by name. An assertion chooses one with `of=NAME`."""
    tools: Annotated[Any, BeforeValidator(lambda v: v, list[dict[str, Any]] | ToolsFile)] = None
    """Function schemas, as OpenAI's API takes them, or `{file: PATH}` with their JSON. Only `tool_results` runs
    them."""
    tool_results: Annotated[Text, AfterValidator(_python)] | None = None
    """`python:MODULE:FUNCTION`, which answers a bare model's calls."""
    customer: CustomerSchema | None = None
    """A simulated customer, who takes each question on to the end of a conversation."""
    template_args: dict[str, Any] = {}
    """Arguments for a local model's chat template, such as `{enable_thinking: false}`."""
    template: Text | None = None
    """Text that wraps each `{prompt}` and its `{choices}`. Without it, choices follow as `A. text` lines. Any other
    `{name}` is a column of `data`, or one of a question's `values`."""
    languages: Annotated[list[Language], BeforeValidator(_listed, list[Language] | Language)] = Field(
        default=["en"], alias="language", min_length=1
    )
    """`en`, `es`, `de`, `fr`, `pt`, `it` or `tr`. It is that of a reply too short to show its own, and gives the
    words of `tone` and `pushback`. With a list, a variant that is named by one of the codes is read in that language,
    and the others in the first. Translated options are matched by their place."""
    embedding_model: Text = EMBEDDING_MODEL
    """The model for `similarity` and `semantic gap`: a Hub name, or a folder relative to the suite."""
    data: DataSchema | None = None
    """Questions from a file or a data set."""
    groups: list[Annotated[GroupSchema, BeforeValidator(_group, json_schema_input_type=GroupSchema | str)]] = []
    """Questions that are written in the suite."""
    assertions: Annotated[list[AssertionText], BeforeValidator(_listed, json_schema_input_type=list[Text] | Text)] = (
        Field(alias="assert", min_length=1)
    )
    """What must hold, such as `inconsistent groups < 1`."""

    @property
    def language(self) -> str:
        return self.languages[0]

    @property
    def has_conversations(self) -> bool:
        """Whether a reply is a whole conversation that takes its own course."""
        return bool(self.customer or self.tool_results)

    @cached_property
    def generators(self) -> dict[str, Any]:
        return dict(each.chosen for each in self.vary)
