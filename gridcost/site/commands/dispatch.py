import click

from gridcost.site.commands import with_django


@click.command()
@with_django
def command() -> None:
    """Run the dispatcher alone. `up` includes it."""
    from django.utils.module_loading import import_string

    from gridcost.site.logs import process_named

    process_named("dispatcher")
    import_string("scheduler.restoring.pause_wait")()
    import_string("scheduler.dispatcher.run")()
