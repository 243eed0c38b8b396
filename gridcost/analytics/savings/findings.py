"""A saving, and the rule that keeps any money from being counted twice. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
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
    entries: Mapping[str, str] = field(default_factory=dict)  # Filters on the ledger's entries behind it.
    theme: str = ""  # What it has in common with others of its kind and team, such as "runs of resnet".
    overlaps: str = ""  # The larger saving that already counts this money.

    @property
    def counted(self) -> int:
        return 0 if self.overlaps else self.amount

    @property
    def counted_cash(self) -> int:
        return 0 if self.overlaps else self.cash


def headlines(findings: Iterable[Finding]) -> list[Finding]:
    """Of ranked findings: one for each theme, so that a habit of a hundred jobs does not bury all else."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for number, each in enumerate(findings):
        groups[(each.kind, each.team, each.theme, bool(each.overlaps)) if each.theme else number].append(each)
    return sorted(map(_together, groups.values()), key=lambda each: (bool(each.overlaps), -each.amount))


def _together(alike: Sequence[Finding]) -> Finding:
    if len(alike) == 1:
        return replace(alike[0], theme="")
    largest = alike[0]
    return replace(
        largest,
        subject=f"{len(alike):,} {largest.theme}",
        amount=sum(each.amount for each in alike),
        cash=sum(each.cash for each in alike),
        evidence=f"{largest.evidence} That is for the largest, {largest.job}.",
        measured=all(each.measured for each in alike),
        job="",
        overlaps=largest.overlaps and "larger savings on the same jobs",
    )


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
