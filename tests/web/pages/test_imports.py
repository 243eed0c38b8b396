import pytest

from gridcost.exchange.examples import EXAMPLES
from gridcost.exchange.files import File
from gridcost.exchange.kinds import kinds
from gridcost.exchange.services import import_save
from gridcost.web.pages.imports import TOOLS
from tests.web.clients import signed_in
from tests.web.reading import text_of

pytestmark = pytest.mark.django_db


def test_every_table_has_an_example_that_imports_as_it_is_shown():
    assert EXAMPLES.keys() == kinds().keys() - TOOLS
    for kind, row in EXAMPLES.items():
        outcome = import_save(kind, [File("example.csv", f"{','.join(row)}\n{','.join(row.values())}\n".encode())])
        assert (kind, outcome.added, outcome.ignored) == (kind, 1, [])


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_the_example_is_on_the_page_and_never_in_the_template(format):
    client = signed_in()
    assert "cloud v5p us-east5 Google 4.20" in text_of(client.get("/imports?kind=rates"))
    template = File(f"rates.{format}", client.get("/imports/rates/template", {"format": format}).getvalue())
    assert import_save("rates", [template]).added == 0
