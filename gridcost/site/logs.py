"""What every process writes to standard error: JSON lines for a machine, or text for a terminal. Never a secret."""

import logging
import os
import re
import sys
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from gridcost.errors import Refused

OUR_LOGGERS = ("gridcost", "scheduler", "telemetry")
LEVELS, FORMATS = ("debug", "info", "warning", "error", "critical"), ("json", "text")
# Of what callers attach to a line, only these are written: Django attaches whole requests, query and all.
EXTRAS = ("method", "route", "status", "duration_ms")
_SECRETS = re.compile(
    r"""(?<=gridcost_)[\w-]{43}          # API tokens
    | (?<=\.)[0-9a-f]{64}                # attempts' tokens
    | (?<=/sign-in/)[\w-]{20,}           # sign-in links
    | (?<=whsec_)\S+                     # webhooks' signing secrets
    | (?<=Bearer\ )[\w.~+/=-]{16,}
    | (?<=://)[^/\s]*:[^/\s]*(?=@)       # a URL's password
    | (?<=[\w/]\?)[^\s'"=]+=[^\s'"]*     # a URL's query
    """,
    re.VERBOSE,
)
_SECRET_VARIABLES, _SHORTEST_SECRET = ("GRIDCOST_SECRET_KEY", "GRIDCOST_OIDC_CLIENT_SECRET", "PGPASSWORD"), 12

# The request or task that this thread is working on.
work: ContextVar[Mapping[str, str]] = ContextVar("work", default=MappingProxyType({}))


class _Process:
    name = "command"


def process_named(name: str) -> None:
    """Say which of GridCost's processes this is."""
    _Process.name = name
    logging.captureWarnings(True)


def configuration() -> dict[str, Any]:
    """For `logging.config.dictConfig`."""
    is_text = _choice("GRIDCOST_LOG_FORMAT", FORMATS, "text" if sys.stderr.isatty() else "json") == "text"
    level = _choice("GRIDCOST_LOG_LEVEL", LEVELS, "warning" if is_text else "info")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"lines": {"()": Text if is_text else Json}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "lines"}},
        # Below `warning`, libraries log the addresses and bodies of their requests, which hold credentials.
        "root": {"handlers": ["stderr"], "level": max(level, "warning", key=LEVELS.index).upper()},
        # Django would log every 4xx, which the request's own line has said.
        "loggers": {
            "django": {"level": "ERROR"},
            "django.security.DisallowedHost": {"level": "CRITICAL"},
            **{name: {"level": level.upper()} for name in OUR_LOGGERS},
        },
    }


def redacted(text: str) -> str:
    """The second defence. The first is that nothing of ours logs a path, a query, a header or a body."""
    for name in _SECRET_VARIABLES:
        if len(secret := os.environ.get(name, "")) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return _SECRETS.sub("[hidden]", text)


class Text(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        return redacted(super().format(record))


class Json(JsonFormatter):
    def add_fields(self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: dict[str, Any]) -> None:
        log_data.update(
            time=datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            level=record.levelname.lower(),
            process=_Process.name,
            pid=record.process,
            logger=record.name,
            message=redacted(record.getMessage()),
            **work.get(),
            **{name: getattr(record, name) for name in EXTRAS if hasattr(record, name)},
        )
        if traceback := message_dict.get("exc_info"):
            log_data["traceback"] = redacted(traceback)


def _choice(variable: str, choices: tuple[str, ...], default: str) -> str:
    chosen = os.environ.get(variable, "").strip().lower() or default
    if chosen not in choices:
        raise Refused(f"{variable} must be one of {', '.join(choices)}.")
    return chosen
