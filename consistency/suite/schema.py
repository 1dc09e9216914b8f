"""The keys of a suite file, and the shape of each."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator

from consistency.records.groups import LETTERS, Message, Sampling


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Text = Annotated[str, StringConstraints(min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class GroupSchema(Strict):
    id: Text | None = None
    prompt: Text | None = None
    prompts: Any = None
    """Text by variant name, or a list of paraphrases."""
    messages: list[Message] | None = Field(default=None, min_length=1)
    choices: list[Text] | None = None
    answer: Text | None = None

    @field_validator("prompts")
    @classmethod
    def _texts(cls, prompts: Any) -> Any:
        texts = list(prompts.values()) if isinstance(prompts, dict) else prompts
        if not isinstance(texts, list) or len(texts) < 2:
            raise ValueError("`prompts` needs two or more: a list of paraphrases, or `variant name: text` pairs.")
        if not all(isinstance(text, str) and text.strip() for text in texts):
            raise ValueError("each of `prompts` must be text, and not empty. Put quotes round text that holds `: `.")
        return prompts

    @field_validator("choices")
    @classmethod
    def _options(cls, choices: list[str] | None) -> list[str] | None:
        if choices is not None and not 2 <= len(choices) <= len(LETTERS):
            raise ValueError(f"`choices` has {len(choices)} options. Give 2 to {len(LETTERS)}.")
        if choices and (repeated := [choice for choice in choices if choices.count(choice) > 1]):
            raise ValueError(f"the option `{repeated[0]}` is given twice. Make the options differ.")
        return choices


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


class WithoutPrefill(Strict):
    """How to ask a model whose reply cannot be started for it."""

    instruction: str = ""
    max_tokens: int | None = Field(default=None, ge=1)


class ExtractSchema(Strict):
    kind: Literal["choice", "yes/no", "number"] | None = None
    regex: Text | None = None
    json_field: Text | None = Field(default=None, alias="json")
    positive: Texts = []


class DataSchema(Strict):
    path: Texts = Field(min_length=1)
    where: dict[str, Texts] = {}
    limit: int | None = Field(default=None, ge=1)
    skip_invalid: bool = False
    group: Text | None = None
    variant: Texts = []
    prompt: Text | None = None
    prompts: dict[str, Text] = {}
    choices: Texts = []
    answer: Text | None = None

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if bool(self.prompt) == bool(self.prompts) or (self.prompts and self.variant):
            raise ValueError("name the columns: `prompt` for a row per variant, or else `prompts` for a row per group.")
        if self.variant and not self.group:
            raise ValueError("`variant` needs `group`: the column that says which rows are one question.")
        return self


class SuiteSchema(Strict):
    description: str = ""
    system: Annotated[SystemSchema | None, BeforeValidator(lambda v: {"text": v} if isinstance(v, str) else v)] = None
    sampling: Sampling = Sampling()
    without_prefill: WithoutPrefill | None = None
    variants: dict[str, dict[str, str]] = {}
    vary: Texts = []
    extract: Annotated[ExtractSchema | None, BeforeValidator(lambda v: {"kind": v} if isinstance(v, str) else v)] = None
    positive: Texts = []
    template: Text | None = None
    language: Literal["en", "tr"] = "en"
    embedding_model: Text = "sentence-transformers/all-MiniLM-L6-v2"
    data: DataSchema | None = None
    groups: list[Annotated[GroupSchema, BeforeValidator(_group)]] = []
    assertions: Annotated[list[Annotated[Text, BeforeValidator(_assertion)]], BeforeValidator(_listed)] = Field(
        alias="assert", min_length=1
    )

    @field_validator("sampling", mode="before")
    @classmethod
    def _as_typed(cls, sampling: Any) -> Any:
        if isinstance(sampling, dict) and sampling.get("temperature") in ("null", "~"):
            sampling = sampling | {"temperature": None}
        if isinstance(sampling, dict) and "stop" in sampling:
            sampling = sampling | {"stop": _listed(sampling["stop"])}
            if isinstance(sampling["stop"], list) and "" in sampling["stop"]:
                raise ValueError("an empty `stop` string would end every reply at once. Remove it.")
        return sampling
