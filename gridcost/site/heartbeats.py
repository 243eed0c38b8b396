"""Each background process notes in PostgreSQL that it is getting its work done. Metrics and health checks read that."""

import logging
import socket
import time

from django.db import Error, close_old_connections
from django.db.models.functions import Now

from gridcost.site.models import Heartbeat

logger = logging.getLogger(__name__)

EVERY_S = 4
_due: dict[tuple[str, str], float] = {}


def heartbeat(process: str, timer: str = "") -> None:
    """It is cheap to call often, and never fails. The time is the database's, so machines' clocks may differ."""
    if time.monotonic() < _due.get((process, timer), 0):
        return
    _due[process, timer] = time.monotonic() + EVERY_S
    row = Heartbeat(process=process, timer=timer, machine=socket.gethostname(), at=Now())
    key = ["process", "timer", "machine"]
    try:
        Heartbeat.objects.bulk_create([row], update_conflicts=True, update_fields=["at"], unique_fields=key)
    except Error as error:
        logger.warning("The heartbeat of the %s was not recorded: %s", process, error)
        close_old_connections()
