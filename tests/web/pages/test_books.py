import pytest
from django.db.models import F

from gridcost.ledger.closing import month_close
from gridcost.ledger.models import DayTotal
from tests import builders as b
from tests.bills import JANUARY, bill, commitment_and_credit, line
from tests.web.clients import signed_in
from tests.web.reading import csv_of, link_of, table_of, text_of

pytestmark = pytest.mark.django_db
BILLS = "/months/2026-01/bills"


def test_an_unpriced_month_says_why_it_has_no_close_button():
    b.job(hours=10)
    b.total()
    client = signed_in("finops")
    page = text_of(client.get(link_of(client.get("/months"), "2026-01")))
    assert "What stands in the way" in page
    assert "10 chip-hours unpriced in pool cloud." in page
    assert "Close January 2026" not in page


def test_a_closed_month_lists_the_corrections_that_name_it():
    b.rate(2)
    b.job(hours=10)
    client = signed_in("finops")
    assert "January 2026 is closed." in text_of(client.post("/months/2026-01/close", follow=True))
    b.rate(3)
    b.total()
    *rows, total = table_of(client.get("/months/2026-01"), "corrections")
    assert {(row["Corrects"], row["Posted on"]) for row in rows} == {("5 Jan 2026", "1 Feb 2026")}
    assert total["Amount"] == table_of(client.get("/months/2026-02"), "carried")[-1]["Amount"] == "$10.00"
    january = table_of(client.get("/months"), "months")[1]
    assert (january["State"], january["Total"], january["Corrected since"]) == ("Closed", "$20.00", "$10.00")


def test_verifying_shows_each_discrepancy():
    b.rate(2)
    b.job(hours=10)
    client = signed_in("finops")
    assert "No discrepancies." in text_of(client.post("/months/verify"))
    DayTotal.objects.update(amount=F("amount") + 1)
    assert "its entries make 20.000000" in text_of(client.post("/months/verify"))


def test_a_bill_is_explained_and_only_the_amount_that_was_shown_is_accepted():
    bill(commitment_and_credit())
    client = signed_in("finops")
    page = client.get(BILLS)
    assert [(row["Cause"], row["Amount"]) for row in table_of(page, "reasons")[:-1]] == [("Credits", "−$50.00")]
    assert "Accept, and post −$50.00" in text_of(page)
    assert "Accept, and" not in text_of(signed_in("procurement").get(BILLS))
    assert client.post(f"{BILLS}/accept", {"expected": "-40000000"}).status_code == 422
    assert b.total() == 1200
    page = client.post(f"{BILLS}/accept", {"expected": "-50000000"}, follow=True)
    assert (table_of(page, "vendors")[0]["State"], b.total()) == ("Accepted", 1150)


def test_a_mismatched_name_is_shown_and_mended():
    b.rate(2)
    b.job(hours=10)
    month_close(JANUARY)
    bill([line(25, vendor="Nimbus")])
    client = signed_in("finops")
    page = client.get(BILLS)
    assert [(row["State"], row["Billed"]) for row in table_of(page, "vendors")] == [
        ("No bill", "—"),
        ("Unmatched", "$25.00"),
    ]
    assert "Accept, and" not in text_of(page)
    page = client.post(f"{BILLS}/match", {"name": "Nimbus", "vendor": "Cloud"}, follow=True)
    assert "Accept, and post $5.00 The month is closed" in text_of(page)


def test_billed_lines_download_with_every_digit():
    bill([line("0.00000080001", "=1+1")])
    client = signed_in("procurement")
    [row] = csv_of(client.get(BILLS, {"download": "charges"}))
    assert (row["Billed"], row["Description"]) == ("0.00000080001", "'=1+1")
    assert client.get(BILLS, {"download": "charges", "format": "parquet"}).getvalue().startswith(b"PAR1")


def test_a_bill_is_shown_to_the_cent_and_its_total_downloads_with_every_digit():
    bill([line("1234.6749806")])
    client = signed_in("procurement")
    page = client.get(BILLS)
    assert table_of(page, "vendors")[0]["As billed"] == "1,234.67 USD"
    assert table_of(page, "charges")[0]["Billed"] == "1,234.67"
    assert csv_of(client.get(BILLS, {"download": "vendors"}))[0]["As billed"] == "1,234.6749806 USD"
