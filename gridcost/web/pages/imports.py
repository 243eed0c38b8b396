"""Uploading files. The browser keeps them between the preview and the import, so the server holds nothing."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django_htmx.http import HttpResponseClientRedirect

from gridcost.accounts.roles import Permission
from gridcost.errors import Refused
from gridcost.exchange.examples import EXAMPLES
from gridcost.exchange.files import MAX_BYTES, Options
from gridcost.exchange.kinds import Kind, kind_named, kinds
from gridcost.exchange.services import import_run
from gridcost.exchange.writer import Field, write
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import chosen, with_query
from gridcost.web.downloads import attachment
from gridcost.web.forms import posted
from gridcost.web.import_refusals import fields_advised, reworded
from gridcost.web.navigation import Link, Section
from gridcost.web.uploads import files_of, pairs_of

TOOLS = ["sacct", "mllog", "nvidia-smi", "rocm-smi", "tpu-info", "focus", "flow-logs"]
DETECT = ("", "As the file shows")


class OptionsForm(forms.Form):
    values = forms.CharField(
        label="Supply a column",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "team=vision"}),
        help_text="NAME=VALUE, one a line, as for --set, --host or --team.",
    )
    columns = forms.CharField(
        label="Rename a column",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "host=Server name"}),
        help_text="OURS=THEIRS, one a line, as for --column.",
    )
    timezone = forms.CharField(
        label="Time zone",
        required=False,
        widget=forms.TextInput({"placeholder": "Europe/Berlin"}),
        help_text="Of times with no offset, as for --timezone.",
    )
    decimal = forms.ChoiceField(
        label="Numbers", required=False, choices=[DETECT, ("point", "1,234.5"), ("comma", "1.234,5")]
    )
    dates = forms.ChoiceField(
        required=False, choices=[DETECT, ("day-first", "Day first"), ("month-first", "Month first")]
    )
    sheet = forms.CharField(required=False, help_text="Of a workbook with several.")
    header = forms.CharField(required=False, help_text="If the file has none: its columns, as for --fields.")

    def options(self) -> Options:
        if not self.is_valid():
            raise Refused(self.errors.as_text())
        given = self.cleaned_data
        return Options(
            columns=pairs_of(given["columns"].splitlines()),
            values=pairs_of(given["values"].splitlines()),
            fields=tuple(name.strip() for name in given["header"].split(",") if name.strip()),
            **{name: given[name] or None for name in ("timezone", "decimal", "dates", "sheet")},
        )


@requires(Permission.IMPORT)
def imports(request: HttpRequest) -> HttpResponseBase:
    kind, form = kinds()[chosen(request, "kind", ["jobs", *kinds()])], OptionsForm(posted(request))
    if request.method == "POST":
        return _upload(request, kind, form)
    optional = [name for name in kind.layout.names if not any(name in group for group in kind.layout.needs)]
    by_origin = {"Your tables": [name for name in kinds() if name not in TOOLS], "Tools' files": TOOLS}
    context = {"kinds": by_origin, "kind": kind, "optional": optional, "example": EXAMPLES.get(kind.name), "form": form}
    return render(request, "fleet/imports.html", context | {"tools": TOOLS, "max_mib": MAX_BYTES >> 20})


def _upload(request: HttpRequest, kind: Kind, form: OptionsForm) -> HttpResponseBase:
    is_preview = "confirm" not in request.POST
    try:
        files = files_of(request.FILES.getlist("file"))
        outcome = import_run(kind.name, files, form.options(), actor=actor_of(request), dry_run=is_preview)
    except Refused as refusal:
        told = {"refusal": reworded(str(refusal), form), "advised": fields_advised(str(refusal), form)}
        return render(request, "fleet/import_preview.html", told)
    if is_preview:
        return render(request, "fleet/import_preview.html", {"outcome": outcome})
    counts = f"{outcome.added:,} added, {outcome.changed:,} changed, {outcome.unchanged:,} unchanged"
    messages.success(request, f"Imported {kind.name} from {', '.join(file.name for file in files)}: {counts}.")
    return HttpResponseClientRedirect(with_query(request, {}))


@requires(Permission.IMPORT)
def blank_table(request: HttpRequest, kind: str) -> HttpResponseBase:
    layout, format = kind_named(kind).layout, request.GET.get("format", "csv")
    return attachment(write(format, [Field(name) for name in layout.names], []), layout.name, format)


urlpatterns = [
    path("imports", imports, name="imports"),
    path("imports/<kind>/template", blank_table, name="blank-table"),
]
NAVIGATION = [Link("Import", "imports", Section.SETUP, order=10)]
