"""Telemetry in. Each answer is the one that makes the sender retry what may yet succeed, and drop what never will."""

from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse
from ninja import Router

from gridcost.accounts.authentication import token_actor
from gridcost.accounts.roles import Permission
from gridcost.web.access import Bearer, actor_of
from gridcost.web.middleware import API_PREFIX
from telemetry.sources import http, otlp, remote_write

PROTOCOLS: dict[str, http.Protocol] = {"write": remote_write, "otlp/v1/metrics": otlp}

router = Router(tags=["Ingest"], auth=Bearer(Permission.WRITE_TELEMETRY))


def _answers(status: int, *media_types: str) -> dict[str, object]:
    """For OpenAPI. A token is refused in JSON, and a body in the way that its protocol lays down."""
    content: dict[str, object] = {media_type: {} for media_type in media_types}
    return {
        "responses": {
            status: {"description": "Committed"} | ({} if status == HTTPStatus.NO_CONTENT else {"content": content}),
            "4XX": {"description": "Refused, and not to be sent again", "content": content | {otlp.JSON: {}}},
            503: {"description": "To be sent again after `Retry-After`", "content": content},
        }
    }


@router.post(
    "/write", summary="Prometheus remote-write", response={204: None}, openapi_extra=_answers(204, "text/plain")
)
def write(request: HttpRequest) -> HttpResponse:
    """Versions 1.0 and 2.0. The samples are committed before the answer is sent."""
    return _response(remote_write, request)


@router.post("/otlp/v1/metrics", summary="OpenTelemetry metrics", openapi_extra=_answers(200, otlp.PROTOBUF, otlp.JSON))
def otlp_metrics(request: HttpRequest) -> HttpResponse:
    """OTLP over HTTP, as protobuf or JSON. The samples are committed before the answer is sent."""
    return _response(otlp, request)


def express(django: WSGIApplication) -> WSGIApplication:
    """Serve these two routes ahead of Django, whose middleware costs more than landing 2,000 samples does.

    A request without a token that may write telemetry goes on to Django, to be refused like any other.
    """

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        protocol = PROTOCOLS.get(environ["PATH_INFO"].removeprefix(API_PREFIX))
        answer = _answer(protocol, environ) if protocol and environ["REQUEST_METHOD"] == "POST" else None
        if answer is None:
            return django(environ, start_response)
        length = [("Content-Length", str(len(answer.body)))] if answer.status != HTTPStatus.NO_CONTENT else []
        start_response(f"{answer.status} {HTTPStatus(answer.status).phrase}", [*answer.headers.items(), *length])
        return [answer.body]

    return application


def _answer(protocol: http.Protocol, environ: WSGIEnvironment) -> http.Answer | None:
    scheme, _, secret = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    # The thread's connection may have died since it was last used, which is no reason to turn the sender away.
    for _ in range(2):
        with suppress(OperationalError, InterfaceError):
            actor = token_actor(secret.strip()) if scheme.lower() == "bearer" else None
            if actor is None or not actor.can(Permission.WRITE_TELEMETRY):
                return None
            return http.answer(protocol, actor.name, environ)
        connection.close()
    return http.unavailable(protocol, environ)


def _response(protocol: http.Protocol, request: HttpRequest) -> HttpResponse:
    answer = http.answer(protocol, actor_of(request).name, request.META)
    return HttpResponse(answer.body, status=answer.status, headers=answer.headers)
