from importlib import import_module

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

from gridcost.adapters import loader_register


class SiteConfig(AppConfig):
    name = "gridcost.site"

    def ready(self) -> None:
        import_module("gridcost.site.celery")  # Every `shared_task` binds to this app.
        connection_created.connect(loader_register)
        connection_created.connect(planner_tune)


def planner_tune(connection: BaseDatabaseWrapper, **details: object) -> None:
    """For GridCost's own sessions, so that it holds on any server.

    Compiling a query takes longer than running it. And a merge join of a few live rows with millions of jobs is
    planned to end early, and then reads them all.
    """
    connection.connection.execute("SET jit = off; SET enable_mergejoin = off")
