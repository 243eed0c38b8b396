from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from django.db import DataError

from gridcost.fleet.models import Change
from gridcost.ledger.models import EpochCost
from gridcost.storage import copy_rows, plain_rows

pytestmark = pytest.mark.django_db
COLUMNS = ("day", "epoch_id", "attempt_id", "after", "components", "measured_kwh", "estimated_kwh", "unpriced")


def test_rows_that_are_copied_in_read_back_as_they_were_with_their_json_as_text():
    row = (date(2026, 1, 1), 2**63 - 1, -1, True, '{"énergie": 5}', 0.1 + 0.2, 0, False)
    copy_rows(EpochCost, COLUMNS, [row])
    assert list(plain_rows(EpochCost.objects.values_list(*COLUMNS))) == [row]
    assert EpochCost.objects.get().components == {"énergie": 5}


def test_a_number_too_large_for_its_column_is_refused_and_never_wrapped():
    with pytest.raises(DataError):
        copy_rows(EpochCost, COLUMNS, [(date(2026, 1, 1), 2**63, 1, True, "{}", 0, 0, False)])


def test_a_moment_in_a_repeated_hour_reads_back_in_utc():
    moment = datetime(2026, 10, 25, 2, 30, 0, 1, ZoneInfo("Europe/Berlin"), fold=1)
    copy_rows(Change, ("start", "end"), [(moment, None)])
    start = Change.objects.get(start=moment).start
    assert (start, start.tzinfo) == (datetime(2026, 10, 25, 1, 30, 0, 1, UTC), UTC)
