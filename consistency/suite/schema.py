"""The keys of a suite file, and the shape of each. Editors get the same as a JSON Schema, docstrings and all."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator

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
    messages: list[Turn] | None = Field(default=None, min_length=1)
    """A conversation that ends with the user's turn."""
    choices: list[Scalar] | None = Field(default=None, min_length=1)
    answer: Scalar | None = None
    """The right answer. For choices, a letter or an option's text."""
    values: dict[str, Scalar] = {}
    """For the other {names} of the suite's `template`, such as retrieved context."""
    profile: dict[str, Any] = {}
    """Fields of the customer's profile that are this question's own."""

    @property
    def conversation(self) -> tuple[Message, ...]:
        return tuple(self.messages or [Message(role="user", content=self.prompt or "")])


Written = Annotated[Question, _short_for("prompt", Question | str)]
_PHRASING = "phrasing {}"


class GroupSchema(Question):
    id: Scalar | None = None
    prompts: dict[str, Written] | None = None
    """Used as typed: variants by name, or a list of paraphrases."""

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
    """CSV, TSV, JSON, JSON Lines, xlsx or Parquet, relative to the suite. A list or a glob too."""
    hub: Text | None = None
    """A Hugging Face data set, or a folder that holds one."""
    config: Scalar | None = None
    split: Text | None = None
    sheet: Scalar | None = None
    encoding: Text | None = None
    columns: Texts = []
    """Names for the columns of a file that has no header."""
    where: dict[str, Texts] = {}
    """Keeps the rows that have these values."""
    options: int | None = Field(default=None, ge=2)
    """Keeps the questions that have this many options."""
    limit: int | None = Field(default=None, ge=1)
    """Keeps a fixed sample of this many groups."""
    skip_invalid: bool = False
    """Leave out a bad row, and list it in the report."""
    group: Scalar | None = None
    """The column that says which rows are one question."""
    variant: Texts = []
    """The column or columns that name a row's variant."""
    prompt: Scalar | None = None
    """A column, or text that names several: "What does a {trade} earn in {city}?"."""
    messages: Scalar | None = None
    """A column of conversations."""
    speaker: Scalar | None = None
    """For a row per message, the column that says who speaks. `prompt` is then the column of what is said."""
    conversation: Scalar | None = None
    """With `speaker`, the column that says which rows are one conversation."""
    order: Scalar | None = None
    """With `conversation`, a column of numbers or ISO times by which its rows are sorted."""
    prompts: dict[str, Scalar] = {}
    """For a row per group, each variant's column."""
    choices: Texts = []
    """A column per option, or one that holds a list."""
    answer: Scalar | None = None
    answer_from: Annotated[Literal["0", "1", "text"], BeforeValidator(str, Literal[0, 1, "text"])] | None = None
    """The key is an option's position, counted from 0 or 1; or its text, though it looks like a position."""

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if bool(self.path) == bool(self.hub) or (self.path and (self.config or self.split)):
            raise ValueError("say where the data is: either `path`, or `hub` with its `config` and `split`.")
        if sum(map(bool, (self.prompt, self.prompts, self.messages))) != 1 or (self.prompts and self.variant):
            raise ValueError(
                "name the columns: `prompt` or `messages` for a row per variant, or `prompts` for a row per group."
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
    system: Annotated[SystemSchema | None, _short_for("text", SystemSchema | str | None)] = None
    """The system message. It is used as typed, apart from any {profile.FIELD}."""
    sampling: SamplingSchema = SamplingSchema()
    without_prefill: WithoutPrefill | None = None
    variants: dict[str, dict[str, Annotated[str, BeforeValidator(lambda v: v, json_schema_input_type=Scalar)]]] = {}
    """For each variant's name, the values that fill the templates."""
    vary: Annotated[list[Generator], BeforeValidator(_listed, json_schema_input_type=list[Generator] | str)] = []
    """Generators of variants. Several form a product."""
    profile: dict[str, Any] | None = None
    """What the application knows of the customer, or {file: PATH}. A list is varied, and "{COLUMN}" is from `data`."""
    contrast: dict[str, Scalar] | None = None
    """One of `probe`'s variants by its kind, such as {age: age 70}. Only it and its counterpart are asked."""
    extract: Annotated[
        ExtractSchema | None, _short_for("kind", ExtractSchema | Literal["choice", "yes/no", "number"] | None)
    ] = None
    """What is read from a reply as its answer."""
    positive: Texts = []
    """The answers that count as yes."""
    answers: dict[Text, Annotated[AnswerSchema, _short_for("kind", AnswerSchema | _KINDS)]] = {}
    """More that is read from each reply, by name. An assertion chooses one with `of=NAME`."""
    tools: Annotated[Any, BeforeValidator(lambda v: v, list[dict[str, Any]] | ToolsFile)] = None
    """Function schemas, as OpenAI's API takes them, or {file: PATH}. They are never run."""
    template_args: dict[str, Any] = {}
    """For a local model's chat template, such as {enable_thinking: false}."""
    template: Text | None = None
    """Wraps every {prompt}, and its {choices}. It may name any column of `data`."""
    languages: Annotated[list[Language], BeforeValidator(_listed, list[Language] | Language)] = Field(
        default=["en"], alias="language", min_length=1
    )
    """With several, a variant that is named by one of the codes is read in that language, and the rest in the first."""
    embedding_model: Text = EMBEDDING_MODEL
    data: DataSchema | None = None
    """Groups from a file or a data set."""
    groups: list[Annotated[GroupSchema, BeforeValidator(_group, json_schema_input_type=GroupSchema | str)]] = []
    """The questions."""
    assertions: Annotated[list[AssertionText], BeforeValidator(_listed, json_schema_input_type=list[Text] | Text)] = (
        Field(alias="assert", min_length=1)
    )
    """MEASURE [(option=value, ...)] [p] OP NUMBER[%], such as `length gap < 5`."""

    @property
    def language(self) -> str:
        return self.languages[0]

    @cached_property
    def generators(self) -> dict[str, Any]:
        return dict(each.chosen for each in self.vary)
