"""Finding every address, and every parameter that each reads, without being told of any."""

import re
from contextlib import contextmanager
from unittest import mock

from django.db import transaction
from django.http import QueryDict
from django.urls import URLResolver, get_resolver

API = "/api/v1/"


def patterns(resolver=None, prefix="/", namespace=""):
    """Yield the name and the whole pattern of each URL."""
    for each in (resolver or get_resolver()).url_patterns:
        if isinstance(each, URLResolver):
            yield from patterns(each, f"{prefix}{each.pattern}", f"{each.namespace}:" if each.namespace else namespace)
        else:
            yield f"{namespace}{each.name}", f"{prefix}{each.pattern}"


def filled(pattern, arguments):
    """A <parameter> that `arguments` lacks is given 1."""
    return re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str(arguments.get(found[1], 1)), pattern)


@contextmanager
def parameters_noted():
    """Yields the names that views look for in a query or a form, whether or not they were sent."""
    names = set()

    def noting(method):
        original = getattr(QueryDict, method)
        return lambda own, name, *args, **options: names.add(name) or original(own, name, *args, **options)

    methods = {method: noting(method) for method in ("__getitem__", "__contains__", "getlist")}
    with mock.patch.multiple(QueryDict, **methods):
        yield names


@contextmanager
def undone():
    """Whatever is written inside is rolled back."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
