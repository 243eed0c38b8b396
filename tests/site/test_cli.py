import subprocess
import sys
from pathlib import Path

from gridcost.accounts.models import Organisation
from gridcost.site.cli import Commands


def test_help_lists_every_command_without_importing_anything_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gridcost", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)

    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert imported & {"click", "celery", "django", "numpy", "pandas", "psycopg"} == {"click"}
    assert {"up", "token", "sign-in-link", "sync"} <= set(result.stdout.split())


def test_the_manual_names_every_command():
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
    assert [name for name in Commands.modules if f"`gridcost {name}" not in manual] == []


def test_a_token_is_printed_alone_listed_without_its_secret_and_revoked(cli):
    (secret,) = cli("token", "create", "laptop", "--role", "engineer", "--team", "vision").stdout.splitlines()
    listing = cli("token", "list").stdout

    assert listing.splitlines()[1].split() == ["laptop", "engineer", "vision", "never", "never"]
    assert secret not in listing
    assert cli("token", "revoke", "laptop").exit_code == 0
    assert "laptop" not in cli("token", "list").stdout


def test_a_refusal_is_a_message_and_exit_code_1(cli):
    result = cli("token", "create", "laptop", "--role", "engineer")
    assert (result.exit_code, result.stdout, result.stderr) == (1, "", "Error: An engineer needs a team.\n")


def test_a_sign_in_link_begins_with_the_public_address(cli, settings):
    settings.PUBLIC_URL = "https://costs.example.org"
    assert cli("sign-in-link").stdout.startswith("https://costs.example.org/sign-in/")


def test_settings_begin_as_usd_and_utc_and_can_be_changed(cli):
    assert cli("settings", "show").stdout.split() == ["currency", "USD", "timezone", "UTC"]

    cli("settings", "set", "currency", "eur")
    cli("settings", "set", "timezone", "Europe/Berlin")

    assert (Organisation.current().currency, Organisation.current().timezone) == ("EUR", "Europe/Berlin")
