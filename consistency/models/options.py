"""How a model is reached. A back end ignores the options that do not apply to it."""

import json
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, NonNegativeFloat, ValidationError, field_validator

from consistency.errors import ConsistencyError, suggest


class ModelOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    base_url: str | None = None
    concurrency: int = Field(default=16, ge=1, le=1024)
    timeout: float = Field(default=120, gt=0)
    retries: int = Field(default=8, ge=0)
    extra: dict[str, JsonValue] = {}
    """Fields of each request to a server, or arguments of the vLLM engine."""
    revision: str | None = None
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    device: str = "auto"
    trust_remote_code: bool = False
    template_args: dict[str, JsonValue] = {}
    judge: str = "cross-encoder/nli-deberta-v3-small"
    judge_base_url: str | None = None
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    _role: str = ""
    _is_dry: bool = False

    def for_a_dry_run(self) -> Self:
        """For a model that will not be asked, and so needs no key."""
        options = self.model_copy()
        options._is_dry = True
        return options

    @property
    def is_dry(self) -> bool:
        return self._is_dry

    def for_role(self, role: str) -> Self:
        """For a model other than the one under test, whose key is its own."""
        options = self.model_copy()
        options._role = role
        return options

    def for_helper(self, role: str, base_url: str | None) -> "ModelOptions":
        """For a judge or a customer. Neither the tested model's address nor its key or request fields go to it."""
        shared = self.model_dump(include={"concurrency", "timeout", "retries", "device"})
        return ModelOptions(**shared, base_url=base_url).for_role(role)

    @property
    def has_role(self) -> bool:
        return bool(self._role)

    def key_name(self, usual: str) -> str:
        return f"CONSISTENCY_{self._role.upper()}_API_KEY" if self._role else usual

    @property
    def url_option(self) -> str:
        if self._role == "customer":
            return "the customer's `base_url`"
        return f"--consistency-{self._role}-base-url" if self._role else "--consistency-base-url"

    @field_validator("extra", "template_args", mode="before")
    @classmethod
    def _from_json(cls, extra: Any) -> Any:
        try:
            return json.loads(extra) if isinstance(extra, str) else extra
        except ValueError:
            raise ValueError('it should be a JSON object, such as {"top_k": 40}') from None

    @field_validator("price", mode="before")
    @classmethod
    def _in_and_out(cls, price: Any) -> Any:
        if isinstance(price, str) and len(price := price.replace("$", "").split(",")) != 2:
            raise ValueError("it should be the dollars for a million tokens in and out, such as 5,25")
        return price

    @classmethod
    def of(cls, given: Mapping[str, object]) -> Self:
        """What is None keeps its default. No message repeats a value, which may hold a key."""
        try:
            return cls.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            name = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                raise ConsistencyError(f"A model has no setting `{name}`. {suggest(name, cls.model_fields)}") from None
            cause = fault["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
            raise ConsistencyError(f"Cannot use the setting `{name}`: {cause}.") from None


DEFAULTS = ModelOptions()
