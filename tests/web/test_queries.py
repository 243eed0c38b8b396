"""The number of queries that each page and GET route makes must not grow with the rows that it shows."""

from datetime import date
from unittest.mock import patch

import pytest
from psycopg import Cursor, ServerCursor

from gridcost.analytics.models import Contract, Order, Pilot, Scenario
from gridcost.fleet.models import Host, Pool
from gridcost.policy.models import Channel
from gridcost.policy.services import sync
from telemetry.collectors.models import Collector
from telemetry.models import Mapping
from tests import builders as given
from tests.policy.builders import budget, clock_set
from tests.support.addresses import NOT_PAGES, pages_found, routes_found
from tests.web.clients import signed_in, with_token
from tests.web.query_counts import PAGES, ROUTES, VARIANTS
from tests.web.walking import API, filled, patterns

VALUES = {"job": "train", "team": "vision", "workload": "resnet", "model": "h100", "month": "2026-01"}
VALUES |= {"start": "2026-01-01", "end": "2026-02-01"}


@pytest.fixture
def january(monkeypatch):
    clock_set(monkeypatch)


def spy_on(kind):
    """Django's own count would leave out what is read in binary."""
    return patch.object(kind, "execute", autospec=True, side_effect=kind.execute)


def plans_add():
    """Each contract and each pilot has queries of its own. People write these one by one, so there are few."""
    contract = Contract.objects.create(name="cloud", vendor="Cloud", start=date(2026, 1, 1), end=date(2027, 1, 1))
    Order.objects.create(name="more", contract=contract, model="h100", chips=8, ordered=date(2026, 1, 2))
    pools = {"pool": given.one(Pool, "cloud"), "baseline": given.one(Pool, "owned")}
    Pilot.objects.create(name="cloud", workload="resnet", min_success_percent=90, **pools)


def one_of_each_add(*names):
    """A page that is about one thing needs one, and a link to it."""
    for name in names:
        given.host(name, pool=name, rack=name)
        given.one(Host, f"unpriced-{name}")
        given.rate(1, f"rented-{name}")
        given.epochs(given.job(name, host=name, team=name, workload="resnet"), [1, 2], hours=0.5)
        budget(1000, name, team=name)
        rented = {"way": "on_demand", "on_demand_per_chip_hour": 4}
        Scenario.objects.create(name=name, model="h100", chips=8, utilisation_percent=50, **rented)
        Channel.objects.create(name=name, kind="email", topics=["budgets"])
        Collector.objects.create(name=name, kind="redfish", address="https://bmc.invalid", paused=True)
        Mapping.objects.create(metric=name, subject="rack", quantity="power_watts", unit="W")
    sync()


@pytest.mark.usefixtures("january", "grid", "valkey")
def test_query_counts_are_pinned_and_do_not_grow():
    browser, program, pinned, counted = signed_in(), with_token(), PAGES | ROUTES | VARIANTS, {}

    def get(address):
        with spy_on(Cursor) as plain, spy_on(ServerCursor) as named:
            response = (program if address.startswith((API, "/metrics")) else browser).get(address)
        counted[address] = plain.call_count + named.call_count
        return response

    def count(name, address):
        # A first visit may work something out for later ones, such as the savings.
        for _ in range(2):
            if counted.get(address) != pinned.get(name, -1):
                assert get(address).status_code < 400, address
        return counted.pop(address)

    plans_add()
    one_of_each_add("a")
    pages = pages_found(get, VALUES)
    unseen = (pattern for name, pattern in patterns() if name not in {*pages, *NOT_PAGES, "tour"})  # The demo's own.
    others = [filled(pattern, {}) for pattern in unseen if not pattern.startswith(API)]
    assert [address for address in others if get(address).status_code != 405] == [], "No page links to these."
    addresses = pages | routes_found(VALUES) | {address: address for address in VARIANTS}
    first = {name: count(name, address) for name, address in addresses.items()}
    assert first.keys() == pinned.keys()
    assert {name: count for name, count in first.items() if count != pinned[name]} == {}
    one_of_each_add("b", "c")
    assert {name: count(name, address) for name, address in addresses.items()} == pinned
