"""The number of queries that each page and route makes, which must not grow with the rows that it shows."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from gridcost.ledger import posting
from tests import builders as given
from tests.web.clients import signed_in, with_token

QUERIES = {
    "/": 16,
    "/costs?by=job": 15,
    "/costs/entries": 10,
    "/changes": 12,
    "/jobs": 6,
    "/jobs/train": 16,
    "/scorecards": 16,
    "/scorecards/ranking": 10,
    "/curves": 18,
    "/chargeback?spread=idle": 11,
    "/fleet": 5,
    "/fleet?show=rates": 5,
    "/racks": 15,
    "/racks/rack?site=dc": 17,
    "/thermal": 10,
    "/traffic": 18,
    "/data-health": 9,
    "/api/v1/data-health": 8,
    "/api/v1/thermal-events": 4,
    "/audit": 4,
    "/people": 5,
    "/api/v1/costs?start=2026-01-01&end=2026-02-01&group_by=team": 4,
    "/api/v1/jobs": 1,
    "/api/v1/jobs/train": 7,
    "/api/v1/jobs/train/epochs": 6,
    "/api/v1/scorecards": 7,
}


def counts():
    pages, routes, counted = signed_in(), with_token(), {}
    routes.get("/api/v1/jobs")  # A token's first use is written down.
    for url in QUERIES:
        with CaptureQueriesContext(connection) as queries:
            assert (routes if url.startswith("/api/") else pages).get(url).status_code == 200
        counted[url] = len(queries)
    return counted


@pytest.mark.usefixtures("grid")
def test_query_counts_are_pinned():
    assert counts() == QUERIES
    for n in range(4):
        given.host(f"more-{n}", pool=f"pool-{n}", retired="2026-02-01")
        given.rate(n + 1, f"rented-{n}")
        given.epochs(given.job(f"job-{n}", host=f"more-{n}", team=f"team-{n}", workload="resnet"), [1, 2], hours=0.5)
    posting.sync()
    assert counts() == QUERIES
