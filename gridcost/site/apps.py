from importlib import import_module

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

from gridcost.adapters import loader_register

PLANNER = {
    "jit": "off",  # Compiling takes longer than any of our queries.
    "enable_mergejoin": "off",  # One of a few live rows with millions of jobs is planned to end early, and reads all.
    "parallel_setup_cost": "100000",  # Starting parallel workers takes longer than most of a page's queries.
}


class SiteConfig(AppConfig):
    name = "gridcost.site"

    def ready(self) -> None:
        import_module("gridcost.site.celery")  # Every `shared_task` binds to this app.
        connection_created.connect(loader_register)
        connection_created.connect(planner_tune)


def planner_tune(connection: BaseDatabaseWrapper, **details: object) -> None:
    """Only GridCost's own sessions are changed, so it holds on any server and affects nobody else."""
    connection.connection.execute("; ".join(f"SET {name} = {value}" for name, value in PLANNER.items()))
