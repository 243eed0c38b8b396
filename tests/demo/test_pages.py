from datetime import date

import pytest

from gridcost.accounts.models import Organisation
from gridcost.accounts.services import user_create

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("since", "is_demo"), [(None, False), (date(2026, 1, 1), True)])
def test_only_a_demo_has_the_banner_and_the_tour(client, since, is_demo):
    Organisation.objects.create(id=1, sample_since=since)
    client.force_login(user_create("admin", "admin"))
    assert ('href="/tour"' in client.get("/budgets").text) == is_demo
    assert client.get("/tour").status_code == (200 if is_demo else 404)


def test_an_engineers_tour_leaves_out_other_teams(client):
    Organisation.objects.create(id=1, sample_since=date(2026, 1, 1))
    client.force_login(user_create("engineer", "engineer", "vision"))
    tour = client.get("/tour").text
    assert [name in tour for name in ("vit-distil", "asr-multilingual", "Long-context")] == [True, False, False]
