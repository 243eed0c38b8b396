from importlib import import_module

from django.apps import AppConfig


class PlantConfig(AppConfig):
    name = "gridcost.plant"

    def ready(self) -> None:
        for listener in ("egress", "staleness"):
            import_module(f"gridcost.plant.{listener}")
