from importlib import import_module

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from gridcost.adapters import loader_register


class SiteConfig(AppConfig):
    name = "gridcost.site"

    def ready(self) -> None:
        import_module("gridcost.site.celery")  # Every `shared_task` binds to this app.
        connection_created.connect(loader_register)
