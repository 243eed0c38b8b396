"""Files in and out."""

from dataclasses import asdict
from datetime import date
from typing import Literal

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Field, File, Query, Router, Schema, UploadedFile

from gridcost.accounts.roles import Permission
from gridcost.exchange.exports import export
from gridcost.exchange.files import Options
from gridcost.exchange.services import import_run
from gridcost.exchange.writer import MEDIA_TYPES, Format
from gridcost.web.access import Bearer, actor_of
from gridcost.web.downloads import attachment
from gridcost.web.uploads import files_of, pairs_of

router = Router(tags=["Imports and exports"])


class ImportQuery(Schema):
    dry_run: bool = False
    timezone: str | None = Field(None, description="Of times that have no offset.")
    column: list[str] = Field([], description="OURS=THEIRS renames a column.")
    set: list[str] = Field([], description="NAME=VALUE supplies a column, such as `pool=gpu` or `host=node-1`.")
    fields: str = Field("", description="The header of a file that has none, with commas between.")
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    sheet: str | None = None

    def options(self) -> Options:
        header = tuple(name.strip() for name in self.fields.split(",") if name.strip())
        plain = self.model_dump(include={"timezone", "decimal", "dates", "sheet"})
        return Options(columns=pairs_of(self.column), values=pairs_of(self.set), fields=header, **plain)


class Imported(Schema):
    added: int
    changed: int
    unchanged: int
    ignored: list[str] = Field(description="Columns that were not used.")
    notes: list[str]
    sample: list[dict[str, str]] = Field(description="The first rows, as they were understood.")


@router.post("/imports/{kind}", auth=Bearer(Permission.IMPORT), response=Imported, summary="Import files")
def import_files(
    request: HttpRequest, kind: str, file: File[list[UploadedFile]], query: Query[ImportQuery]
) -> dict[str, object]:
    """All the files or none. It returns once the ledger shows them."""
    return asdict(import_run(kind, files_of(file), query.options(), actor=actor_of(request), dry_run=query.dry_run))


@router.get(
    "/exports/{kind}",
    auth=Bearer(Permission.EXPORT),
    summary="Export the books",
    openapi_extra={"responses": {200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}}},
)
def export_file(
    request: HttpRequest,
    kind: str,
    start: date | None = None,
    end: date | None = None,
    format: Format = "csv",
    spread: Literal["idle"] | None = None,
) -> StreamingHttpResponse:
    """Every kind but `scenarios` needs a `start` and an `end`."""
    name = f"{kind}-{start}" if start else kind
    return attachment(export(kind, start, end, format, spread_idle=bool(spread)), name, format)
