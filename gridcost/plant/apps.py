from functools import partial

from django.apps import AppConfig
from django.utils.module_loading import import_string

from gridcost.ledger.events import priced, readings_changed

RECEIVERS = {
    "egress.egress_days_write": priced,
    "staleness.days_note": priced,
    "staleness.readings_note": readings_changed,
}


class PlantConfig(AppConfig):
    name = "gridcost.plant"

    def ready(self) -> None:
        for receiver, signal in RECEIVERS.items():
            signal.connect(partial(_heard, receiver), weak=False, dispatch_uid=receiver)


def _heard(receiver: str, **details: object) -> None:
    """Imported only now: with numpy, they would slow the start of every command."""
    import_string(f"gridcost.plant.{receiver}")(**details)
