"""The machines that give an order exactly its chips. A larger one would cost more than was priced."""

from typing import NamedTuple

from gridcost.fleet.slices import Slice, topology_name
from scheduler.backends.engine import NoCapacity, Order
from scheduler.backends.google.api import Json

_TPU_FAMILIES = {"v5e": "ct5lp-hightpu", "v6e": "ct6e-standard", "tpu7x": "tpu7x-standard"}
# Each model's name in Vertex AI, and its machine types by the chips that they have.
_OTHERS = {
    "b200": ("NVIDIA_B200", {8: "a4-highgpu-8g"}),
    "h200": ("NVIDIA_H200_141GB", {8: "a3-ultragpu-8g"}),
    "h100": ("NVIDIA_H100_80GB", {n: f"a3-highgpu-{n}g" for n in (1, 2, 4, 8)}),
    "a100": ("NVIDIA_A100_80GB", {n: f"a2-ultragpu-{n}g" for n in (1, 2, 4, 8)}),
    "a100-40gb": ("NVIDIA_TESLA_A100", {n: f"a2-highgpu-{n}g" for n in (1, 2, 4, 8)}),
    "l4": ("NVIDIA_L4", {n: f"g2-standard-{12 * n}" for n in (1, 2, 4, 8)}),
    "v100": ("NVIDIA_TESLA_V100", {n: f"n1-standard-{8 * n}" for n in (1, 2, 4, 8)}),
    "t4": ("NVIDIA_TESLA_T4", {n: f"n1-standard-{8 * n}" for n in (1, 2, 4)}),
    "cpu": ("", {n: f"n1-standard-{n}" for n in (4, 8, 16, 32, 64, 96)}),
}


class Machines(NamedTuple):
    spec: Json
    hosts: int


def tpu_machine(tpu: Slice) -> str:
    return f"{_TPU_FAMILIES[tpu.model]}-{tpu.chips // tpu.hosts}t"


def vertex_machines(order: Order) -> Machines:
    if order.slices > 1:
        raise NoCapacity("Vertex AI cannot join several slices")
    if order.slice and order.model in _TPU_FAMILIES:
        spec = {"machineType": tpu_machine(order.slice), "tpuTopology": topology_name(order.slice.topology)}
        return Machines(spec, order.slice.hosts)
    if order.model not in _OTHERS:
        raise NoCapacity(f"GridCost knows no machine on Vertex AI that has {order.model}")
    accelerator, types = _OTHERS[order.model]
    each = min(order.chips, max(types))
    if each not in types or order.chips % each:
        sizes = ", ".join(map(str, types))
        raise NoCapacity(f"Vertex AI's machines have {sizes} of {order.model}: ask for one, or several of the largest")
    attached: Json = {"acceleratorType": accelerator, "acceleratorCount": each} if accelerator else {}
    return Machines({"machineType": types[each], **attached}, order.chips // each)
