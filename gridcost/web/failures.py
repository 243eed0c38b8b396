"""The page that says why a request was not met."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

TITLES = {
    400: "Not understood",
    403: "Not open to you",
    404: "Not found",
    413: "Too large",
    422: "That cannot be done",
    502: "Unavailable",
}


class Unavailable(Exception):
    """Another service that the request needs has failed. Its message is meant for people."""


def failure(request: HttpRequest, status: int, message: str) -> HttpResponse:
    return render(request, "failure.html", {"title": TITLES[status], "message": message}, status=status)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return failure(request, 403, f"The form was not accepted. Go back, reload the page and send it again. ({reason})")
