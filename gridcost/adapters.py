"""Quicker ways for values to pass between Python and PostgreSQL than those that Django sets up."""

from datetime import UTC
from typing import Any

import psycopg
from django.db.backends.base.base import BaseDatabaseWrapper
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format
from psycopg.types.json import JsonbBinaryDumper

_TIMESTAMPTZ = psycopg.postgres.types["timestamptz"].oid
_JSONB_VERSION = b"\x01"


class _MomentLoader(Loader):
    """psycopg's compiled loader, which is ten times as fast as Django's. Sessions are in UTC, so the two agree."""

    timezone = UTC  # Django puts its own loader back unless it finds this.

    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        compiled = psycopg.adapters.get_loader(_TIMESTAMPTZ, Format.TEXT)
        assert compiled
        self._load = compiled(oid, context).load

    def load(self, data: Buffer) -> Any:
        return self._load(data)


class JsonLoader(Loader):
    """For binary results, in which it leaves JSON as text, as Django does in others."""

    format = Format.BINARY

    def load(self, data: Buffer) -> str:
        return str(data[len(_JSONB_VERSION) :], "utf-8")


class JsonDumper(JsonbBinaryDumper):
    """For a binary COPY, in which a string is JSON already."""

    def dump(self, obj: Any) -> Buffer | None:
        return _JSONB_VERSION + obj.encode() if isinstance(obj, str) else super().dump(obj)


def loader_register(connection: BaseDatabaseWrapper, **details: object) -> None:
    """Receives `connection_created`."""
    connection.connection.adapters.register_loader("timestamptz", _MomentLoader)
