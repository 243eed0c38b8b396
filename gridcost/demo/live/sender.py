"""Prometheus remote-write, to this machine's own GridCost."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

import cramjam
import httpx

from gridcost.accounts.models import Role
from gridcost.accounts.services import token_create, token_revoke
from gridcost.clock import to_ms
from gridcost.demo.importing import DEMO
from gridcost.demo.live.exporters import Sample
from gridcost.errors import Refused
from telemetry.sources.prometheus_messages import Entries, Series

_HEADERS = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}


class Sender:
    """Each site has a token of its own, and so is a source of its own. No token is kept anywhere but here."""

    def __init__(self, url: str) -> None:
        # A proxy that the environment names would take the samples off this machine.
        self._client = httpx.Client(base_url=url, headers=_HEADERS, timeout=10, trust_env=False)
        self._tokens: dict[str, str] = {}

    def send(self, site: str, samples: Iterable[Sample], now: datetime) -> None:
        if site not in self._tokens:
            self._tokens[site] = _token_replace(f"sample-prometheus-{site}")
        bearer = {"Authorization": f"Bearer {self._tokens[site]}"}
        answer = self._client.post("/api/v1/write", content=_request(samples, to_ms(now)), headers=bearer)
        if answer.status_code == httpx.codes.UNAUTHORIZED:
            del self._tokens[site]
        if not answer.is_success:
            raise Refused(f"GridCost answered {answer.status_code} to its readings.")

    def close(self) -> None:
        self._client.close()


def _token_replace(name: str) -> str:
    with suppress(Refused):  # There is none at the first start.
        token_revoke(name, actor=DEMO)
    return token_create(name, Role.INGEST, actor=DEMO)


def _request(samples: Iterable[Sample], time_ms: int) -> bytes:
    series = (
        Series(
            labels=[{"name": name, "value": text} for name, text in sorted({"__name__": metric, **labels}.items())],
            samples=[{"value": value, "timestamp": time_ms}],
        ).SerializeToString()
        for metric, labels, value in samples
    )
    return bytes(cramjam.snappy.compress_raw(Entries(timeseries=series).SerializeToString()))
