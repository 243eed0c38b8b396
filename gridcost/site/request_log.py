"""A line in the log for each request, and an id that ties it to whatever else was logged meanwhile."""

import logging
import re
import time
from collections.abc import Iterable
from random import getrandbits
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.urls import Resolver404, resolve

from gridcost.site import logs

logger = logging.getLogger(__name__)

_PROXYS_ID = re.compile(r"[A-Za-z0-9-]{8,64}")
# Machines ask for these many times a minute, so a success is no news.
_ROUTINE = ("/api/v1/write", "/api/v1/otlp/", "/api/v1/progress", "/healthz", "/metrics", "/static/")


def logged(application: WSGIApplication) -> WSGIApplication:
    def logging_application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        began, given = time.monotonic(), environ.get("HTTP_X_REQUEST_ID", "")
        request_id = given if _PROXYS_ID.fullmatch(given) else f"{getrandbits(64):016x}"
        logs.work.set({"request_id": request_id})  # It stays set while a download is streamed.

        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            _log(environ, int(status[:3]), time.monotonic() - began)
            return start_response(status, [*headers, ("X-Request-ID", request_id)], *error)

        return application(environ, start)

    return logging_application


def _log(environ: WSGIEnvironment, status: int, seconds: float) -> None:
    path, method = environ["PATH_INFO"], environ["REQUEST_METHOD"]
    is_routine = status < 400 and path.startswith(_ROUTINE)
    level = logging.ERROR if status >= 500 else logging.DEBUG if is_routine else logging.INFO
    if logger.isEnabledFor(level):
        fields = {"method": method, "route": _route(path), "status": status, "duration_ms": round(seconds * 1000, 1)}
        logger.log(level, "%(method)s %(route)s: %(status)s in %(duration_ms)s ms", fields, extra=fields)


def _route(path: str) -> str:
    """The pattern, as the path itself may be a sign-in link or name a team's job."""
    try:
        return f"/{resolve(path).route}"
    except Resolver404:
        return "other"
