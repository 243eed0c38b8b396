"""How the packages above the ledger hear from it."""

from django.dispatch import Signal

posted = Signal()  # Some days have been priced, and committed.
priced = Signal()  # Sent with the `days`, inside the transaction that prices them.
synced = Signal()  # A caller is waiting for all that was received to show everywhere.
readings_changed = Signal()  # With telemetry's `changes`, in the transaction that takes them.
