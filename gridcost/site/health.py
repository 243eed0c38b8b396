"""Whether this web process can do its job, and what it says when it cannot."""

import sys

from django.core.exceptions import DisallowedHost
from django.db import Error, InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from gridcost.site import logs
from gridcost.web.access import public
from gridcost.web.middleware import API_PREFIX


@public
@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Redis is not asked: without it pages still answer and telemetry still lands."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except Error:
        return JsonResponse({"status": "PostgreSQL cannot be reached, or is not migrated"}, status=503)
    return JsonResponse({"status": "ok"})


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    unknown_name = "GridCost does not answer to this name. If it should, set GRIDCOST_URL to this address."
    malformed = "The request is malformed, or has too many parts, or too large a body."
    detail = unknown_name if isinstance(exception, DisallowedHost) else malformed
    return _told(request, 400, detail, {})


def server_error(request: HttpRequest) -> HttpResponse:
    """Plain text, as a page needs the database. 503 tells a script that the same request may yet succeed."""
    if isinstance(sys.exception(), OperationalError | InterfaceError):
        status, detail, headers = 503, "GridCost's database is not answering. Try again shortly.", {"Retry-After": "5"}
    else:
        status, detail, headers = 500, "GridCost failed.", {}
    if request_id := logs.work.get().get("request_id"):
        detail += f" Its log has the cause, under request {request_id}."
    return _told(request, status, detail, headers)


def _told(request: HttpRequest, status: int, detail: str, headers: dict[str, str]) -> HttpResponse:
    if request.path_info.startswith(API_PREFIX):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    return HttpResponse(detail, "text/plain; charset=utf-8", status=status, headers=headers)
