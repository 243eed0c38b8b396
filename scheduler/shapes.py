"""From what a spec asks for to the shapes that could run it. A chip of a CPU is a core."""

import re
from collections.abc import Collection, Iterator
from math import ceil

from gridcost.errors import Refused
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import DeviceModel
from gridcost.fleet.slices import GENERATIONS, Slice, legal_slices, slice_named, topology_name
from scheduler.planner.snapshot import Shape
from scheduler.spec import Stage

GPUS_PER_HOST = 8
_SLICE = re.compile(rf"(?:{'|'.join({*GENERATIONS, *(each.prefix for each in GENERATIONS.values())})})-\d{{1,9}}")


def shapes_of(step: Stage, catalogue: Catalogue, offered: Collection[str]) -> tuple[Shape, ...]:
    """A step that names no hardware may use any accelerator that is `offered`."""
    sized = [model for model in sorted(offered) if model in catalogue and catalogue[model].memory_gb]
    shapes, refusals = [], []
    for text in step.hardware or sized:
        shape = _read(text, step, catalogue)
        device = catalogue.get(shape.model)
        if refusal := next(_unfit(shape, step, device, catalogue), ""):
            refusals.append(f"{text} {refusal}.")
        else:
            precision = next((p for p in _precisions(step) if _supports(device, p, catalogue)), "")
            shapes.append(shape._replace(slices=step.slices, precision=precision))
    if refusals and not shapes:
        raise Refused(f"No hardware fits this job: {' '.join(refusals[:5])}")
    return tuple(dict.fromkeys(shapes))


def _read(text: str, step: Stage, catalogue: Catalogue) -> Shape:
    if _SLICE.fullmatch(text):
        return _shape(slice_named(text))
    name, colon, size = (part.strip() for part in text.partition(":"))
    model = catalogue.short_name(name)
    if model in GENERATIONS and re.fullmatch(r"\d{1,4}(x\d{1,4}){1,2}", size):
        return _shape(_with_topology(model, size))
    if colon and not re.fullmatch(r"[1-9][0-9]{0,6}", size):
        raise Refused(f"hardware: write {text!r} as a model and a whole number of chips, like h100:8, or as a slice.")
    chips = int(size) if colon else _chips_for(step.memory, catalogue.get(model))
    if model not in GENERATIONS:
        return Shape(model, chips)
    slices = legal_slices(model)
    return _shape(next((each for each in slices if each.chips >= chips), None) or _too_large(slices[-1]))


def _shape(tpu: Slice) -> Shape:
    return Shape(tpu.model, tpu.chips, topology=tpu.topology)


def _with_topology(model: str, size: str) -> Slice:
    if (wanted := Slice(model, tuple(map(int, size.split("x"))))) in legal_slices(model):
        return wanted
    examples = ", ".join(topology_name(each.topology) for each in legal_slices(model)[:6])
    raise Refused(f"hardware: {model} has no topology {size}. Its smallest are {examples}.")


def _too_large(largest: Slice) -> Slice:
    raise Refused(f"The largest slice of {largest.model} is {largest.name}. For more chips, give `slices`.")


def _chips_for(memory_gb: float | None, device: DeviceModel | None) -> int:
    """The fewest chips that have the memory: for GPUs, a power of two within a host, and whole hosts beyond."""
    if not (memory_gb and device and device.memory_gb):
        return 1
    chips = ceil(memory_gb / device.memory_gb)
    if device.kind == DeviceModel.Kind.TPU:
        return chips
    return 1 << (chips - 1).bit_length() if chips <= GPUS_PER_HOST else ceil(chips / GPUS_PER_HOST) * GPUS_PER_HOST


def _unfit(shape: Shape, step: Stage, device: DeviceModel | None, catalogue: Catalogue) -> Iterator[str]:
    if step.slices > 1 and not shape.topology:
        yield "is not a TPU, so it has no slices"
    if step.memory and device and device.memory_gb and device.memory_gb * shape.chips < step.memory:
        yield f"has {device.memory_gb * shape.chips:,g} GB of memory, and the job needs {step.memory:,g}"
    if not any(_supports(device, precision, catalogue) for precision in _precisions(step)):
        yield f"does not support {step.precision}"


def _precisions(step: Stage) -> tuple[str, ...]:
    return (step.precision, *step.portable) if isinstance(step.portable, tuple) else (step.precision,)


def _supports(device: DeviceModel | None, precision: str, catalogue: Catalogue) -> bool:
    """Every chip can do fp32. A precision that the catalogue never mentions, such as "mixed", is only a label."""
    if not (device and device.tflops) or precision in ("", "fp32") or precision in device.tflops:
        return True
    return all(precision not in other.tflops for other in catalogue.values())
