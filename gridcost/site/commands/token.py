import click

from gridcost.site.commands import with_django


@click.group()
def command() -> None:
    """Create, list and revoke API tokens."""


@command.command()
@click.argument("name")
@click.option("--role", required=True, help="admin, finops, procurement, engineer or ingest.")
@click.option("--team", help="The team that an engineer is confined to.")
@click.option("--days", type=int, help="Let it expire after this many days. Otherwise it never does.")
@with_django
def create(name: str, role: str, team: str | None, days: int | None) -> None:
    """Print a new token. It cannot be shown again."""
    from gridcost.accounts.services import token_create

    click.echo(token_create(name, role, team, days))


@command.command("list")
@with_django
def list_() -> None:
    """List the tokens that have not been revoked."""
    from gridcost.accounts.models import Token

    rows = [("NAME", "ROLE", "TEAM", "LAST USED (UTC)", "EXPIRES (UTC)")]
    for token in Token.objects.filter(revoked=None).select_related("team").order_by("name"):
        last_used, expires = (f"{at:%Y-%m-%d %H:%M}" if at else "never" for at in (token.last_used, token.expires))
        rows.append((token.name, token.role, token.team.name if token.team else "-", last_used, expires))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@command.command()
@click.argument("name")
@with_django
def revoke(name: str) -> None:
    """Stop a token from working, at once."""
    from gridcost.accounts.services import token_revoke

    token_revoke(name)
    click.echo(f"Revoked {name}.")
