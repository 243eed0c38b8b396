import click

from gridcost.site.commands import with_django


@click.command()
@click.option("--jobs", type=click.Choice(["keep", "cancel"]), help="For jobs that may have run since the backup.")
@with_django
def command(jobs: str | None) -> None:
    """Let the dispatcher act again after a restore.

    Run it only once the installation that was backed up has stopped for good.
    """
    from django.utils.module_loading import import_string

    click.echo(import_string("scheduler.restoring.resume")(jobs))
