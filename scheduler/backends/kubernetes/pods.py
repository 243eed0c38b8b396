"""The pod that runs on each of an attempt's hosts."""

import re
from collections.abc import Iterator
from math import ceil

from gridcost.fleet.slices import topology_name
from scheduler.backends.engine import Order, Rejected
from scheduler.backends.environment import environment_of, own_environment
from scheduler.backends.hosts import Spread
from scheduler.backends.kubernetes.api import Json
from scheduler.backends.kubernetes.settings import KubernetesSettings, for_team
from scheduler.names import label_of

ATTEMPT, CONTAINER = "gridcost/attempt", "main"
GKE_TPUS = {
    "v4": "tpu-v4-podslice",
    "v5e": "tpu-v5-lite-podslice",
    "v5p": "tpu-v5p-slice",
    "v6e": "tpu-v6e-slice",
    "tpu7x": "tpu7x",
}
# Any other is nvidia-MODEL.
GKE_GPUS = {
    "h100": ["nvidia-h100-80gb", "nvidia-h100-mega-80gb"],
    "h200": ["nvidia-h200-141gb"],
    "a100": ["nvidia-a100-80gb"],
    "a100-40gb": ["nvidia-tesla-a100"],
    "v100": ["nvidia-tesla-v100"],
    "t4": ["nvidia-tesla-t4"],
}
_ACCELERATORS = ["nvidia.com/gpu", "amd.com/gpu", "google.com/tpu"]  # Their nodes are tainted by these names.


def pod_of(order: Order, spread: Spread, settings: KubernetesSettings, peers: list[Json]) -> Json:
    """`peers` are the variables by which its hosts find each other."""
    if not (image := order.image or settings.image):
        raise Rejected("It needs an image to run on Kubernetes.")
    volumes, mounts = zip(*_volumes(order, settings), strict=True)
    container = {
        "name": CONTAINER,
        "image": image,
        "command": [_literal(word) for word in order.command],
        "env": list({entry["name"]: entry for entry in (*_variables(order), *peers)}.values()),
        "resources": _resources(order, spread, settings),
        "volumeMounts": list(mounts),
        "securityContext": {"allowPrivilegeEscalation": False},
    }
    return {
        "restartPolicy": "Never",
        # The node itself keeps these, from the pod's start.
        "activeDeadlineSeconds": ceil(order.time_limit_s),
        "terminationGracePeriodSeconds": max(ceil(order.notice_s), 1),
        "serviceAccountName": for_team(settings.service_account, order.team),
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "containers": [container],
        "volumes": list(volumes),
        **_placement(order, spread, settings),
    }


def _literal(text: str) -> str:
    """Kubernetes would put a variable's value in place of $(NAME)."""
    return text.replace("$", "$$")


def _variables(order: Order) -> Iterator[Json]:
    yield from ({"name": name, "value": _literal(value)} for name, value in environment_of(order).items())
    # A spec names only a key. The Secret is always its own team's, even in a namespace that teams share.
    secret, own = f"gridcost-{label_of(order.team)}", own_environment(order)
    for name, key in order.secrets.items():
        if not re.fullmatch(r"\w[\w.-]*", key, re.ASCII):
            raise Rejected(f"There is no secret {key!r}. Each is a key of the Secret {secret}.")
        if name not in own:
            yield {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}


def _resource(order: Order) -> str:
    gpu = "amd.com/gpu" if order.model.startswith("mi") else "nvidia.com/gpu"
    return {"tpu": "google.com/tpu", "cpu": "cpu"}.get(order.kind, gpu)


def _resources(order: Order, spread: Spread, settings: KubernetesSettings) -> Json:
    limits = {_resource(order): str(spread.chips)}
    if spread.memory_mib:
        limits["memory"] = f"{spread.memory_mib}Mi"
    return {"limits": limits, "requests": {"cpu": str(spread.chips * settings.cores_per_chip)} | limits}


def _volumes(order: Order, settings: KubernetesSettings) -> Iterator[tuple[Json, Json]]:
    # Data loaders and NCCL need more shared memory than a container's 64 MB.
    yield {"name": "shm", "emptyDir": {"medium": "Memory"}}, {"name": "shm", "mountPath": "/dev/shm"}
    if settings.volume_claim:
        claim = {"claimName": for_team(settings.volume_claim, order.team)}
        mount = {"name": "data", "mountPath": "/data", "subPath": label_of(order.team)}
        yield {"name": "data", "persistentVolumeClaim": claim}, mount


def _placement(order: Order, spread: Spread, settings: KubernetesSettings) -> Json:
    selector = settings.node_selector | (settings.spot_selector if order.spot else {})
    if order.slice:
        selector["cloud.google.com/gke-tpu-accelerator"] = GKE_TPUS[order.slice.model]
        selector["cloud.google.com/gke-tpu-topology"] = topology_name(order.slice.topology)
    taints = _ACCELERATORS if order.takes_spare_cores else [] if order.kind == "cpu" else [_resource(order)]
    tolerated = [*taints, *(settings.spot_selector if order.spot else ())]
    terms = [{"matchFields": [_rule("metadata.name", "In", [name])]} for name in spread.names]
    if rules := [] if terms else list(_rented_rules(order, settings)):
        terms = [{"matchExpressions": rules}]
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    affinity: Json = {"nodeAffinity": {required: {"nodeSelectorTerms": terms}}} if terms else {}
    if len(spread.names) > 1:
        apart = {"labelSelector": {"matchLabels": {ATTEMPT: order.name}}, "topologyKey": "kubernetes.io/hostname"}
        affinity["podAntiAffinity"] = {required: [apart]}
    tolerations = [{"key": key, "operator": "Exists", "effect": "NoSchedule"} for key in tolerated]
    return {"nodeSelector": selector, "affinity": affinity, "tolerations": tolerations}


def _rented_rules(order: Order, settings: KubernetesSettings) -> Iterator[Json]:
    """They keep it to the kind of node whose price was held."""
    if not order.spot:
        yield from (_rule(key, "NotIn", [value]) for key, value in settings.spot_selector.items())
    if _resource(order) == "nvidia.com/gpu" and not settings.node_selector:
        yield _rule("cloud.google.com/gke-accelerator", "In", GKE_GPUS.get(order.model, [f"nvidia-{order.model}"]))


def _rule(key: str, operator: str, values: list[str]) -> Json:
    return {"key": key, "operator": operator, "values": values}
