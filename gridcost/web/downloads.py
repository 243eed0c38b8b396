"""Pages whose tables can be downloaded, and files as responses."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from gridcost.accounts.models import Organisation
from gridcost.exchange.writer import MEDIA_TYPES, write
from gridcost.web.context import organisation_of
from gridcost.web.tables import Table


def render_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponseBase:
    """Render a page or, for `?download=NAME`, every row of the table of that name in its context."""
    if "download" not in request.GET:
        return render(request, template, context)
    tables = {each.name: each for each in context.values() if isinstance(each, Table)}
    if (table := tables.get(request.GET["download"])) is None:
        raise Http404("This page has no such table.")
    rows = table.unabridged() if table.unabridged else table.ordered(request)
    format, currency = request.GET.get("format", "csv"), organisation_of(request).currency
    cells = (
        [column.exported(column.of(row)) for column in table.columns]
        for row in (rows.iterator(2000) if isinstance(rows, QuerySet) else rows)
    )
    return attachment(write(format, [column.field(currency) for column in table.columns], cells), table.name, format)


def attachment(pieces: Iterator[bytes], name: str, format: str) -> StreamingHttpResponse:
    """The demo's files say what they are, since they will be passed on without its banner."""
    name = f"sample-{name}" if Organisation.current().sample_since else name
    disposition = content_disposition_header(as_attachment=True, filename=f"gridcost-{name}.{format}")
    return StreamingHttpResponse(pieces, MEDIA_TYPES[format], headers={"Content-Disposition": disposition})
