"""From an empty installation to a first cost."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile

from gridcost.ledger import posting
from tests import builders as given
from tests.web.clients import signed_in
from tests.web.reading import link_of, text_of


def test_an_empty_installation_says_what_to_do(db):
    assert "Say what your hardware costs" in text_of(signed_in().get("/"))
    assert "No costs yet" in text_of(signed_in("engineer").get("/"))


def test_two_filled_in_templates_give_a_first_cost(db):
    client = signed_in()
    rows = {
        "rates": {"pool": "cloud", "model": "h100", "site": "us", "vendor": "Cloud", "price_per_chip_hour": "2"},
        "jobs": {"job": "a", "start": "2026-01-05T00:00Z", "end": "2026-01-05T03:00Z", "team": "t"}
        | {"pool": "cloud", "chips": "8"},
    }
    templates = re.findall(r'href="(/imports/(\w+)/template)"', client.get("/").text)
    for url, kind in templates:
        if kind in rows:
            header = client.get(url).getvalue().decode("utf-8-sig").strip()
            text = f"{header}\n{','.join(rows[kind].get(name, '') for name in header.split(','))}"
            client.post(f"/imports?kind={kind}", {"file": SimpleUploadedFile("t.csv", text.encode()), "confirm": "1"})
    steps = client.get("/start")
    assert text_of(steps).count("Done") == 2
    assert "Spent $48.00" in text_of(client.get(link_of(steps, "See it on the overview")))


def test_the_remote_write_block_comes_with_its_token(db):
    client = signed_in()
    assert "url: http://testserver/api/v1/write authorization: credentials: TOKEN" in text_of(client.get("/"))
    fields = dict(re.findall(r'<input type="hidden" name="(\w+)" value="(\w+)">', client.get("/").text))
    secret = re.search(r"credentials: ([^<\s]+)", client.post("/tokens", fields).text)[1]
    assert client.post("/api/v1/write", headers={"Authorization": f"Bearer {secret}"}).status_code not in (401, 403)
    assert "Create the token" not in text_of(client.get("/"))


def test_hardware_alone_leads_back_to_the_steps(db):
    given.host()
    posting.sync()
    client = signed_in()
    assert link_of(client.get("/"), "No job is known yet") == "/start"
