"""Building the addresses that carry a page's filters."""

from collections.abc import Mapping, Sequence
from functools import cache
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.encoding import escape_uri_path


def with_query(request: HttpRequest, changes: Mapping[str, object]) -> str:
    """Return this page's address with some parameters changed. None removes one."""
    return address(escape_uri_path(request.path), {**request.GET.dict(), **changes})


@cache
def path_of(page: str) -> str:
    """Of a page that takes no arguments. A table links to the same few hundreds of times."""
    return reverse(page)


def address(path: str, query: Mapping[str, object]) -> str:
    encoded = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{path}?{encoded}" if encoded else path


def chosen(request: HttpRequest, name: str, options: Sequence[str]) -> str:
    """Return the option that the address names, or else the first."""
    return wanted if (wanted := request.GET.get(name, "")) in options else options[0]


def origin_of(request: HttpRequest) -> str:
    """Return the address at which others reach this server."""
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
