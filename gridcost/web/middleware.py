"""What holds for every page."""

import re
from collections.abc import Callable, Iterator

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils import timezone

from gridcost.errors import Refused
from gridcost.exchange.files import MAX_BYTES
from gridcost.web.access import is_declared
from gridcost.web.context import organisation_of
from gridcost.web.failures import Unavailable, failure

API_PREFIX = "/api/v1/"
# Plotly writes its own style sheet, so styles may be inline. Scripts may not.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
MAX_ANONYMOUS_BYTES = 2**16
STATUSES = {PermissionDenied: 403, Http404: 404, Refused: 422, Unavailable: 502}
UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL's text cannot hold these.


class PageMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self._route(request) if _is_api(request) else self._page(request)
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        response.setdefault("Cache-Control", "no-store")
        return response

    def _route(self, request: HttpRequest) -> HttpResponseBase:
        """Scripts read every failure as JSON, even one that no route was there to give."""
        response = self.get_response(request)
        if response.status_code == 404 and request.resolver_match is None:
            return JsonResponse({"detail": f"There is no route at this address. See {API_PREFIX}docs."}, status=404)
        if response.status_code == 405:
            allowed = response.get("Allow", "")
            detail = f"This route takes {allowed}, not {request.method}."
            return JsonResponse({"detail": detail}, status=405, headers={"Allow": allowed})
        return response

    def _page(self, request: HttpRequest) -> HttpResponseBase:
        with timezone.override(organisation_of(request).zone if request.user.is_authenticated else None):
            if _is_too_large(request):
                return failure(request, 413, f"Once signed in, you may send {MAX_BYTES >> 20} MiB at a time.")
            response = self.get_response(request)
            is_unrouted = response.status_code == 404 and request.resolver_match is None
            return failure(request, 404, "There is no page at this address.") if is_unrouted else response

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponseBase], *arguments: object
    ) -> HttpResponse | None:
        # The API closes its undeclared routes itself.
        if not (_is_api(request) or is_declared(view)):
            raise PermissionDenied
        if not any(map(UNSTORABLE.search, _texts_of(request))):
            return None
        detail = "No name or value can contain a NUL character, or half of a surrogate pair."
        return JsonResponse({"detail": detail}, status=400) if _is_api(request) else failure(request, 400, detail)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        for kind, status in STATUSES.items():
            if isinstance(error, kind) and not _is_api(request):
                return failure(request, status, str(error))
        return None


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith(API_PREFIX)


def _texts_of(request: HttpRequest) -> Iterator[str]:
    """A route's body is left to its schema, so that it is not read before the token is."""
    yield request.path
    for fields in [request.GET] if _is_api(request) else [request.GET, request.POST]:
        for name, values in fields.lists():
            yield from (name, *values)


def _is_too_large(request: HttpRequest) -> bool:
    """Asked before the body is read, since the CSRF check would spool any upload to disk, whoever sent it."""
    length = str(request.META.get("CONTENT_LENGTH", ""))
    most = MAX_BYTES if request.user.is_authenticated else MAX_ANONYMOUS_BYTES
    return length.isdecimal() and int(length) > most
