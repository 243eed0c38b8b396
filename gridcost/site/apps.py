from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "gridcost.site"

    def ready(self) -> None:
        import_module("gridcost.site.celery")  # Every `shared_task` binds to this app.
