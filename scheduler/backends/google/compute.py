"""TPUs through Compute Engine. One host is an instance. Several are a group, with a template and a policy."""

from collections.abc import Collection
from datetime import datetime
from math import ceil

from gridcost.fleet.slices import Slice, topology_name
from scheduler.backends.engine import NoCapacity, Order, Phase, Status
from scheduler.backends.google.api import SCOPES, Declined, Json, address, call, error_text, is_done, listed
from scheduler.backends.google.machines import tpu_machine
from scheduler.backends.google.script import LABEL, machine_script
from scheduler.backends.google.settings import TpuSettings

_OURS = "name eq gc[0-9a-f]{6}-.*"
_SETTING_UP = Status(Phase.PENDING, message="Google is setting up its TPUs.")


class ComputeEngine:
    def __init__(self, settings: TpuSettings) -> None:
        self._settings, self._root = settings, f"{address('compute')}/compute/v1"
        self._zone = f"projects/{settings.project}/zones/{settings.zone}"
        self._region = f"projects/{settings.project}/regions/{settings.region}"
        self._instances, self._groups = f"{self._zone}/instances", f"{self._zone}/instanceGroupManagers"
        self._templates, self._policies = f"{self._region}/instanceTemplates", f"{self._region}/resourcePolicies"

    def create(self, order: Order, tpu: Slice) -> None:
        if order.slices > 1:
            raise NoCapacity(f"Compute Engine cannot join several slices of {tpu.model}, which needs GKE")
        if tpu.hosts == 1:
            machine = self._machine(order, tpu, self._instances)
            machine["machineType"] = f"{self._zone}/machineTypes/{machine['machineType']}"
            self._insert(self._instances, order, machine)
            return
        policy = {"workloadPolicy": {"type": "HIGH_THROUGHPUT", "acceleratorTopology": topology_name(tpu.topology)}}
        template = {"properties": self._machine(order, tpu, self._groups)}
        if not (self._insert(self._templates, order, template) and self._insert(self._policies, order, policy)):
            raise TimeoutError("Google is still making the group's template or policy.")
        self._insert(self._groups, order, self._group(order, tpu))

    def survey(self, names: Collection[str]) -> dict[str, Status]:
        instances: dict[str, list[Json]] = {name: [] for name in names}
        for instance in self._listed(self._instances):
            instances.get(instance.get("labels", {}).get(LABEL), []).append(instance)
        groups = {group["name"]: group for group in self._listed(self._groups)}
        found = {name: _status(instances[name], groups.get(name)) or self._insertion(name) for name in names}
        return {name: status for name, status in found.items() if status}

    def free(self, name: str) -> None:
        for collection in (self._groups, self._instances, self._templates, self._policies):
            try:
                call("DELETE", f"{self._root}/{collection}/{name}")
            except Declined as refusal:
                # It is gone, not ready, or used by a group that is still going. The next sweep asks again.
                if refusal.status not in (400, 404, 409):
                    raise

    def names(self) -> set[str]:
        parts = [each for kind in (self._groups, self._templates, self._policies) for each in self._listed(kind)]
        machines = [each for each in self._listed(self._instances) if each.get("labels", {}).get(LABEL) == each["name"]]
        return {each["name"] for each in parts + machines}

    def _listed(self, collection: str) -> list[Json]:
        return list(listed(f"{self._root}/{collection}", "items", filter=_OURS))

    def _insert(self, collection: str, order: Order, fields: Json) -> bool:
        operations = f"{self._root}/{collection.rpartition('/')[0]}/operations"
        try:
            operation = call("POST", f"{self._root}/{collection}", {"name": order.name, **fields})
            return is_done(operation, lambda name: f"{operations}/{name}")
        except Declined as refusal:
            if refusal.status != 409:
                raise
        return True

    def _insertion(self, name: str) -> Status | None:
        """An instance that meets a stock-out vanishes, and only its operation says why."""
        for operation in listed(f"{self._root}/{self._zone}/operations", "items", filter=f"targetLink eq .*/{name}"):
            if operation["operationType"].endswith("insert") and operation["status"] != "DONE":
                return _SETTING_UP
            if operation["operationType"].endswith("insert") and operation.get("httpErrorStatusCode", 409) != 409:
                return Status(Phase.NO_CAPACITY, message=error_text(operation["error"]))
        return None

    def _group(self, order: Order, tpu: Slice) -> Json:
        return {
            "baseInstanceName": order.name,
            "instanceTemplate": f"{self._templates}/{order.name}",
            "resourcePolicies": {"workloadPolicy": f"{self._policies}/{order.name}"},
            "targetSize": tpu.hosts,
            "targetSizePolicy": {"mode": "BULK"},
            "instanceLifecyclePolicy": {"defaultActionOnFailure": "DO_NOTHING"},
        }

    def _machine(self, order: Order, tpu: Slice, owner: str) -> Json:
        settings = self._settings
        script = machine_script(order, settings, tpu.hosts, release=f"{self._root}/{owner}/{order.name}")
        disk = {"sourceImage": settings.boot_image, "diskSizeGb": str(settings.disk_gb)}
        return self._terms(order) | {
            "machineType": tpu_machine(tpu),
            "labels": {LABEL: order.name},
            "metadata": {"items": [{"key": "startup-script", "value": script}]},
            "disks": [{"boot": True, "autoDelete": True, "initializeParams": disk}],
            "networkInterfaces": [self._interface()],
            "serviceAccounts": [{"email": settings.account_of(order.team), "scopes": SCOPES}],
        }

    def _terms(self, order: Order) -> Json:
        once: Json = {"onHostMaintenance": "TERMINATE", "automaticRestart": False}
        if order.spot:  # A group's spot machines can only be stopped, and so can have no run limit.
            return {"scheduling": once | {"provisioningModel": "SPOT", "instanceTerminationAction": "STOP"}}
        limit_s = ceil(order.time_limit_s + order.notice_s + self._settings.teardown)
        once |= {"instanceTerminationAction": "DELETE", "maxRunDuration": {"seconds": str(max(limit_s, 30))}}
        if not self._settings.reservation:
            return {"scheduling": once | {"provisioningModel": "STANDARD"}}
        affinity = {"key": "compute.googleapis.com/reservation-name", "values": [self._settings.reservation]}
        return {
            "scheduling": once | {"provisioningModel": "RESERVATION_BOUND"},
            "reservationAffinity": affinity | {"consumeReservationType": "SPECIFIC_RESERVATION"},
        }

    def _interface(self) -> Json:
        network, subnetwork = self._settings.network or "default", self._settings.subnetwork
        interface: Json = {"accessConfigs": [{"type": "ONE_TO_ONE_NAT"}] if self._settings.external_ips else []}
        if subnetwork:  # It implies its network.
            return interface | {"subnetwork": _path(subnetwork, f"{self._region}/subnetworks")}
        return interface | {"network": _path(network, "global/networks")}


def _path(name: str, collection: str) -> str:
    return name if "/" in name else f"{collection}/{name}"


def _status(instances: list[Json], group: Json | None) -> Status | None:
    start, end = (min(_times(instances, f"last{edge}Timestamp"), default=None) for edge in ("Start", "Stop"))
    states, progress = {each["status"] for each in instances}, group.get("status", {}) if group else {}
    has_shrunk = group and progress.get("isStable") and len(instances) < group["targetSize"]
    error = progress.get("bulkInstanceOperation", {}).get("lastProgressCheck", {}).get("error")
    if error and not instances:
        return Status(Phase.NO_CAPACITY, message=error_text(error))
    if has_shrunk or states & {"STOPPED", "SUSPENDED", "TERMINATED"}:  # A slice is of no use without all its hosts.
        return Status(Phase.SUSPENDED, start, end)
    if "RUNNING" in states:
        return Status(Phase.RUNNING, start)
    return _SETTING_UP if instances or group else None


def _times(instances: list[Json], field: str) -> list[datetime]:
    return [datetime.fromisoformat(each[field]) for each in instances if field in each]
