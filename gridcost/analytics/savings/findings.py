"""A saving, and the rule that keeps any money from being counted twice. Pure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

# Less than this share of what it is taken from is noise.
MARGIN = 0.05
Pot = tuple[str, ...]


class Kind(StrEnum):
    IDLE = "idle job"
    STARVED = "starved job"
    PRECISION = "full precision"
    HARDWARE = "cheaper hardware"
    COMMITMENT = "unused commitment"
    EGRESS = "avoidable egress"
    OFF_PEAK = "off-peak hours"
    RETIRE = "hardware to retire"


@dataclass(frozen=True, slots=True)
class Finding:
    """Amounts are micros. What is not `cash` is capacity that is already paid for, and would be freed."""

    kind: Kind
    subject: str
    amount: int
    cash: int
    evidence: str
    pot: Pot  # The money that it comes out of. A pot lies inside each that is a prefix of it.
    measured: bool = True  # Otherwise it rests on an assumption, which its evidence states.
    job: str = ""
    team: str = ""
    workload: str = ""  # Whose runs it was compared with.
    host_id: int | None = None
    entries: Mapping[str, str] = field(default_factory=dict)  # Filters on the ledger's entries behind it.
    overlaps: str = ""  # The larger saving that already counts this money.

    @property
    def counted(self) -> int:
        return 0 if self.overlaps else self.amount

    @property
    def counted_cash(self) -> int:
        return 0 if self.overlaps else self.cash


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """The largest first. Of those that draw on the same money, only the largest counts."""
    taken: dict[Pot, Finding] = {}
    drawn_on: dict[Pot, Finding] = {}
    result = []
    for each in sorted((each for each in findings if each.amount > 0), key=lambda f: (-f.amount, f.subject, f.kind)):
        around = [each.pot[:length] for length in range(1, len(each.pot) + 1)]
        if larger := drawn_on.get(each.pot) or next((taken[pot] for pot in around if pot in taken), None):
            result.append(replace(each, overlaps=f"{larger.kind}: {larger.subject}"))
            continue
        taken[each.pot] = each
        for pot in around:
            drawn_on.setdefault(pot, each)
        result.append(each)
    return result
