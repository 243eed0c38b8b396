from datetime import date

import pytest

from gridcost.ledger.closing import month_close
from tests import builders as given
from tests.plant.surveys import surveyed
from tests.telemetry.feeds import DAY, HOUR, every, feed, series
from tests.web.clients import signed_in
from tests.web.reading import table_of, text_of

pytestmark = pytest.mark.django_db
PAGE = "/traffic?first=2026-01-01&last=2026-01-31"


def sending(gib_an_hour, device="eth0", **labels):
    seconds = every(300, 0, 2 * DAY)
    return series(
        "node_network_transmit_bytes_total", seconds, seconds / HOUR * gib_an_hour * 2**30, device=device, **labels
    )


def test_each_sites_traffic_stands_against_what_was_billed():
    given.host("a", retired="2026-01-03")
    feed(sending(2), sending(3, "eth1"), sending(100, "lo"))
    for site in ("dc", "region"):
        given.egress_rate("0.10", site=site)
        given.egress(60, time="2026-01-02", site=site)
    surveyed()

    assert [list(row.values()) for row in table_of(signed_in("finops").get(PAGE), "sites")[:2]] == [
        ["dc", "240", "60", "25%", "$6.00"],
        ["region", "—", "60", "—", "$6.00"],
    ]


def test_an_interface_counter_alone_is_traffic_and_is_cut_at_the_periods_ends():
    feed(sending(1), sending(5, Hostname="b"))
    surveyed()
    page = signed_in().get("/traffic?first=2026-01-02&last=2026-01-09")

    assert [(row["Host"], row["Sent, GiB"]) for row in table_of(page, "hosts")] == [("b", "120"), ("a", "24")]
    assert "Only hosts that report, since 2 Jan 2026" in text_of(page)
    assert "Billed as egress — No destination is known" in text_of(page)


def test_with_neither_it_says_where_each_comes_from():
    assert "No egress or traffic in this period" in text_of(signed_in().get(PAGE))


def test_imported_egress_is_shown_by_destination_team_and_job():
    given.egress_rate("0.10")
    given.job("train")
    given.job("sync", team="data")
    given.egress(60, job="train")
    given.egress(30, job="sync")
    given.egress(5, "region: eu")
    surveyed()
    page = signed_in().get(PAGE)

    def rows(name):
        return [list(row.values()) for row in table_of(page, name)]

    assert rows("destinations")[:2] == [["internet", "90", "$9.00"], ["region: eu", "5", "Unpriced"]]
    assert rows("teams")[:3] == [["vision", "60", "$6.00"], ["data", "30", "$3.00"], ["No team", "5", "Unpriced"]]
    assert rows("jobs") == [["train", "60", "$6.00"], ["sync", "30", "$3.00"]]
    assert b"sync,30" in signed_in().get(f"{PAGE}&download=jobs").getvalue()
    assert "Egress cost $3.00" in text_of(signed_in().get(f"{PAGE}&team=data&by=site&unit=gib"))


def test_a_day_far_above_a_destinations_usual_is_a_spike():
    given.egress_rate("0.10")
    given.job("leak", "2026-01-10")
    for day in range(1, 13):
        given.egress(50, time=f"2026-01-{day:02}")
    given.egress(950, time="2026-01-10", job="leak")
    surveyed()

    [spike] = table_of(signed_in().get(PAGE), "spikes")
    assert list(spike.values()) == ["10 Jan 2026", "internet", "vision", "1,000", "$5.00", "20.00×", "$100.00"]


def test_a_correction_to_a_closed_month_is_shown_where_the_ledger_has_it():
    given.egress_rate("0.10")
    given.egress(10)
    month_close(date(2026, 1, 1))
    given.egress(20, time="2026-01-06")
    surveyed()

    assert "Egress cost $1.00" in text_of(signed_in().get(PAGE))
    assert "Egress cost $2.00" in text_of(signed_in().get("/traffic?first=2026-02-01&last=2026-02-01"))
