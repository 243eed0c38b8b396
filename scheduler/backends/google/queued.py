"""The Cloud TPU API's queued resources. One holds quota in every state, until it is deleted."""

from collections.abc import Collection
from math import ceil
from uuid import NAMESPACE_DNS, uuid5

from gridcost.fleet.slices import Slice, slice_named, topology_name
from scheduler.backends.engine import Order, Phase, Status
from scheduler.backends.google.api import SCOPES, Declined, Json, address, call, error_text, is_done, listed
from scheduler.backends.google.script import LABEL, machine_script
from scheduler.backends.google.settings import TpuSettings

# Each with its type in the API, and its runtime version.
GENERATIONS = {
    "v4": ("V4", "tpu-ubuntu2204-base"),
    "v5e": ("V5LITE_POD", "v2-alpha-tpuv5-lite"),
    "v5p": ("V5P", "v2-alpha-tpuv5"),
    "v6e": ("V6E", "v2-alpha-tpuv6e"),
}


class QueuedResources:
    def __init__(self, settings: TpuSettings) -> None:
        self._settings, self._root = settings, f"{address('tpu')}/v2"
        self._parent = f"projects/{settings.project}/locations/{settings.zone}"
        self._url = f"{self._root}/{self._parent}/queuedResources"

    def create(self, order: Order, tpu: Slice) -> None:
        ids = {"queuedResourceId": order.name, "requestId": str(uuid5(NAMESPACE_DNS, order.name))}
        is_done(call("POST", self._url, self._request(order, tpu), **ids), lambda name: f"{self._root}/{name}")

    def survey(self, names: Collection[str]) -> dict[str, Status]:
        states = {name: each.get("state", {}) for name, each in self._requests().items() if name in names}
        return {name: _status(state) for name, state in states.items() if state.get("state") != "DELETING"}

    def free(self, name: str) -> None:
        try:
            call("DELETE", f"{self._url}/{name}", force="true")
        except Declined as refusal:
            # It is gone, or between states. While it is still listed, the reconciler asks again.
            if refusal.status not in (400, 404, 409):
                raise

    def names(self) -> set[str]:
        return set(self._requests())

    def _requests(self) -> dict[str, Json]:
        return {each["name"].rpartition("/")[2]: each for each in listed(self._url, "queuedResources")}

    def _request(self, order: Order, tpu: Slice) -> Json:
        spec: Json = {"parent": self._parent, "node": self._node(order, tpu)}
        if order.slices > 1:
            spec["multisliceParams"] = {"nodeCount": order.slices, "nodeIdPrefix": order.name}
        else:
            spec["nodeId"] = order.name
        # Google gives up by itself, so that a request never starts later than its budget has allowed for.
        wait = {"validUntilDuration": f"{max(ceil(self._settings.start_within), 60)}s"}
        request = {"tpu": {"nodeSpec": [spec]}, "queueingPolicy": wait}
        if order.spot:
            return request | {"spot": {}}
        if self._settings.reservation:
            return request | {"guaranteed": {}, "reservationName": self._settings.reservation_path}
        return request

    def _node(self, order: Order, tpu: Slice) -> Json:
        settings, (kind, runtime) = self._settings, GENERATIONS[tpu.model]
        shape: Json = {"acceleratorType": tpu.name}
        if tpu != slice_named(tpu.name):
            shape = {"acceleratorConfig": {"type": kind, "topology": topology_name(tpu.topology)}}
        network = {"network": settings.network, "subnetwork": settings.subnetwork}
        script = machine_script(order, settings, tpu.hosts, release=f"{self._url}/{order.name}?force=true")
        return shape | {
            "runtimeVersion": settings.runtime_version or runtime,
            "labels": {LABEL: order.name},
            "metadata": {"startup-script": script},
            "networkConfig": network | {"enableExternalIps": settings.external_ips},
            "serviceAccount": {"email": settings.account_of(order.team), "scope": SCOPES},
        }


def _status(state: Json) -> Status:
    match state.get("state"):
        case "ACTIVE":
            return Status(Phase.RUNNING)
        case "FAILED":
            return Status(Phase.NO_CAPACITY, message=error_text(state.get("failedData", {}).get("error", {})))
        case "SUSPENDING" | "SUSPENDED" if state.get("stateInitiator") == "SERVICE":
            return Status(Phase.PREEMPTED, message="Google took its TPUs back.")
        case "SUSPENDING" | "SUSPENDED":
            return Status(Phase.SUSPENDED)
        case "ACCEPTED" | "WAITING_FOR_RESOURCES":
            return Status(Phase.PENDING, message="It is waiting in Google's queue for TPUs.")
    return Status(Phase.PENDING, message="Google is setting up its TPUs.")
