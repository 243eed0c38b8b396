"""The REST API: what all of its routes share."""

from importlib.metadata import version
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from ninja import Field, NinjaAPI, Schema, Swagger
from ninja.errors import AuthenticationError, HttpError
from ninja.openapi.schema import OpenAPISchema

from gridcost.errors import Refused
from gridcost.web.discovery import contributions

NAMESPACE = "api"


def _undeclared(request: HttpRequest) -> None:
    raise PermissionDenied("This route does not say who may use it.")


class Fault(Schema):
    loc: list[str | int] = Field(description="Where it is, such as `query` and a parameter's name.")
    msg: str
    type: str


class Failure(Schema):
    detail: str | list[Fault] = Field(description="The cause, or each parameter that is malformed.")


class _API(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        """Every route fails in the same shape, so that is said here for all."""
        document = super().get_openapi_schema(**options)
        failure = Failure.model_json_schema(ref_template="#/components/schemas/{model}")
        document["components"]["schemas"] |= {**failure.pop("$defs"), "Failure": failure}
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}
        for operation in (each for path in document["paths"].values() for each in path.values()):
            operation["responses"].setdefault("4XX", {"description": "Refused", "content": content})
        return document


class _Reference(Swagger):
    template = "api/reference.html"


api = _API(
    title="GridCost",
    version=version("gridcost"),
    description=(
        "Money is a decimal string, to six places, in the organisation's currency. Dates begin at the organisation's "
        "midnight; `start` is included and `end` is not. A list has `next` where there are more rows."
    ),
    urls_namespace=NAMESPACE,
    auth=_undeclared,
    # The default validator is another host, and deep links sit inside buttons, out of a screen reader's reach.
    docs=_Reference(settings={"validatorUrl": None, "deepLinking": False}),
)
# A job's name can hold slashes, so the route that ends in one would also match any other below /jobs/. It goes last.
for router in sorted(contributions("router"), key=lambda each: "/jobs/{text:job}" in each.path_operations):
    api.add_router("", router)


def _failure(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    return api.create_response(request, {"detail": detail}, status=status)


@api.exception_handler(AuthenticationError)
def _unknown_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    response = _failure(
        request, 401, "Send a token that has not expired or been revoked, as 'Authorization: Bearer TOKEN'."
    )
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(HttpError)
def _unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    return _failure(request, error.status_code, f"{error}: {error.__cause__}" if error.__cause__ else str(error))


@api.exception_handler(PermissionDenied)
def _forbidden(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    return _failure(request, 403, str(error))


@api.exception_handler(Http404)
def _not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return _failure(request, 404, str(error))


@api.exception_handler(Refused)
def _refused(request: HttpRequest, error: Refused) -> HttpResponse:
    return _failure(request, 422, str(error))
