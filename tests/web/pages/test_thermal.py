"""Thermal events, on their page and their route."""

import numpy as np
import pytest

from tests import builders as given
from tests.plant.surveys import surveyed
from tests.telemetry.feeds import HOUR, every, feed, series
from tests.web.clients import signed_in, with_token
from tests.web.reading import table_of, text_of

PAGE = "/thermal?first=2026-01-01&last=2026-01-01"
ROUTE = "/api/v1/thermal-events?start=2026-01-01&end=2026-01-02"


@pytest.fixture(autouse=True)
def hot(db):
    """Device 0 is over its limit for 10 minutes, throttled for 4 of them; then 1 for 2; then 2, unheld, for 1."""
    seconds = every(30, 0, HOUR)

    def during(start, end, value, otherwise):
        return np.where((seconds >= 60 * start) & (seconds < 60 * end), value, otherwise)

    feed(
        series("DCGM_FI_DEV_GPU_TEMP", seconds, during(10, 20, 91, 60)),
        series("DCGM_FI_DEV_CLOCKS_EVENT_REASONS", seconds, during(12, 16, 0x20, 0)),
        series("DCGM_FI_DEV_GPU_TEMP", seconds, during(30, 32, 89, 60), gpu=1),
        series("DCGM_FI_DEV_GPU_TEMP", seconds, during(40, 41, 95, 60), gpu=2),
    )
    given.job("train", "2026-01-01", host="a", devices=[0])
    given.job("their-job", "2026-01-01", host="a", devices=[1], team="their-team")
    surveyed()


def test_each_event_has_its_length_its_peak_and_its_job():
    rows = table_of(signed_in("finops").get(PAGE), "events")

    assert [[row[name] for name in ("Device", "What", "Length", "Peak °C", "Jobs")] for row in rows] == [
        ["2", "Over limit", "1 min 00 s", "95", "—"],
        ["1", "Over limit", "2 min 00 s", "89", "their-job"],
        ["0", "Throttled", "4 min 00 s", "91", "train"],
        ["0", "Over limit", "10 min 00 s", "91", "train"],
    ]


def test_time_in_two_events_at_once_counts_once():
    page = signed_in().get(PAGE)

    assert table_of(page, "devices")[0]["Time affected"] == "10 min 00 s"
    assert "Time affected 13 min 00 s" in text_of(page)


def test_the_route_gives_the_same_events_and_narrows_to_a_job():
    [event] = with_token().get(f"{ROUTE}&job=their-job").json()["rows"]

    assert event == {
        **{"host": "a", "device": 1, "kind": "over_limit", "seconds": 120, "peak_celsius": 89, "jobs": ["their-job"]},
        **{"start": "2026-01-01T00:30:00Z", "end": "2026-01-01T00:32:00Z"},
    }
    assert with_token().get(f"{ROUTE}&host=b").json()["rows"] == []


@pytest.mark.parametrize("narrowed", ["", "&host=a"])
def test_an_engineer_sees_the_events_of_their_teams_jobs_alone(narrowed):
    given.job("their-sharer", "2026-01-01", host="a", team="their-team")
    surveyed()

    assert "their-" not in signed_in("engineer").get(PAGE + narrowed).text
    assert [row["jobs"] for row in with_token("engineer").get(ROUTE + narrowed).json()["rows"]] == [["train"]] * 2
    assert with_token("engineer").get(f"{ROUTE}&job=their-job").status_code == 404
    assert signed_in("engineer").get(f"{PAGE}&job=their-job").status_code == 404
