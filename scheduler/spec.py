"""The job spec: what an engineer asks for."""

import json
import shlex
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from gridcost.errors import Refused
from scheduler.fields import Amount, Argument, Gigabytes, GivenName, Name, Names, Seconds, Tags, explained

MOST_BYTES = 256 * 1024

Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=200)]
Command = Annotated[tuple[Argument, ...], BeforeValidator(lambda v: shlex.split(v) if isinstance(v, str) else v)]
Word = Annotated[Name, BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)]
# 9999-12-31 stands for "never", and in another time zone may lie past the calendar's end.
Deadline = Annotated[AwareDatetime, AfterValidator(lambda moment: min(moment, datetime(9999, 12, 30, tzinfo=UTC)))]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_left_out(cls, fields: Any) -> Any:
        return {k: v for k, v in fields.items() if v is not None} if isinstance(fields, dict) else fields


class Preemption(_Strict):
    """The job can checkpoint: told to stop, it saves its state within `notice`, and later resumes from there."""

    notice: Seconds = Field(120, le=3600)
    min_run: Seconds = Field(600, description="It is not preempted or moved before it has run this long.")


class Work(_Strict):
    """What a job and each of its stages may say. A stage takes from the job whatever it leaves out."""

    command: Command = ()
    image: Name = ""
    env: dict[Variable, Argument] = {}
    secrets: dict[Variable, Name] = Field({}, description="Variables, each with its name in the engine's own store.")
    hardware: Tags = Field((), description="Any one of these: v5p-16, h100:8, cpu:32, or a model alone.")
    memory: Gigabytes | None = Field(None, description="Accelerator memory, over all the chips of a slice.")
    precision: Word = ""
    slices: int = Field(1, ge=1, le=1024, description="TPU slices of the same shape, started together.")
    affinity: Tags = Field((), description="Tags that the pool must have, such as nvlink.")
    bandwidth_gbps: Amount = Field(0, description="Reserved on the pool's fabric.")
    max_runtime: Seconds = Field(0, description="Over all its attempts.")
    preemption: Preemption | None = None
    portable: bool | Tags = Field(False, description="True, or the other precisions at which it may resume.")
    checkpoint_gib: Amount = 0
    epochs: int | None = Field(None, ge=1, le=10**6)
    max_cost_per_epoch: Decimal | None = Field(None, gt=0, le=10**12)
    egress_gib: Amount = 0


class Stage(Work):
    name: GivenName
    input_gib: Amount = Field(0, description="Weights, data or KV cache that it takes from the stage before.")


# These count one stage's work, so they are not handed down.
_OWN = {"epochs", "max_cost_per_epoch", "egress_gib"}


class Spec(Work):
    name: GivenName
    team: GivenName
    project: Name = ""
    workload: Name = Field("", description="Runs of one workload are comparable, and tell its speed.")
    priority: Literal["production", "standard", "exploratory"] = "standard"
    deadline: Deadline | None = None
    sites: Names = Field((), description="Where it may run and keep its checkpoints.")
    stages: tuple[Stage, ...] = Field((), max_length=32)

    @cached_property
    def steps(self) -> tuple[Stage, ...]:
        """Its stages, each complete. A job without stages is its own only step."""
        own = {name: getattr(self, name) for name in Work.model_fields}
        given = [{name: getattr(stage, name) for name in stage.model_fields_set} for stage in self.stages]
        return tuple(Stage.model_construct(**own | fields) for fields in given or [{"name": ""}])

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.stages and (misplaced := sorted(_OWN & self.model_fields_set)):
            raise ValueError(f"In a job with stages, give {misplaced[0]} to the stage that it describes")
        if self.deadline and self.deadline.year < 2000:  # As a bare number would be read.
            raise ValueError("Write the deadline like 2027-03-01T09:00:00Z")
        if sum(stage.epochs is not None for stage in self.stages) > 1:
            raise ValueError("A job has one run of epochs, so only one of its stages may give them")
        for step in self.steps:
            who = f"Stage {step.name}" if step.name else "The job"
            if missing := [name for name in ("command", "max_runtime") if not getattr(step, name)]:
                raise ValueError(f"{who} needs its {missing[0]}")
            if not (step.hardware or step.memory):
                raise ValueError(f"{who} needs its hardware, or its memory for GridCost to choose by")
        return self


class _TextLoader(yaml.SafeLoader):
    """Leaves every value as it was typed, so that `0.10`, `007` and `no` reach a command unchanged."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        _once_each([(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
        return super().construct_mapping(node, deep)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        super().flatten_mapping(node)
        if len(node.value) > 10_000:  # Merges of merges grow without bound.
            raise ValueError("it has too many fields")


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"{name} is given twice")
        fields[name] = value
    return fields


def spec_read(text: bytes | str, *, is_json: bool = False) -> Spec:
    if len(text) > MOST_BYTES:
        raise Refused(f"A job spec may be {MOST_BYTES // 1024} KiB at most.")
    try:
        fields = json.loads(text, object_pairs_hook=_once_each) if is_json else yaml.load(text, _TextLoader)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise Refused(f"The job spec cannot be read: {' '.join(str(error).split())}") from error
    if not isinstance(fields, dict):
        raise Refused("A job spec is a set of fields, such as name, team, command, hardware and max_runtime.")
    try:
        return Spec.model_validate(fields)
    except ValidationError as error:
        raise Refused(explained(error)) from error
