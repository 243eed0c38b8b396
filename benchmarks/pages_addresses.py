"""What benchmarks.pages asks for, and as whom. Import it once Django is set up."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import partial

import httpx
from dateutil.relativedelta import relativedelta
from django.conf import settings
from django.db.models import Max
from django.test import Client
from django.urls import resolve
from django.utils import timezone

from gridcost.accounts.models import User
from gridcost.accounts.services import token_create, user_create
from gridcost.clock import DAY, month_of
from gridcost.jobs.models import Epoch, State
from tests.support.addresses import pages_found, routes_found
from tests.support.live import Installation
from tests.web.doors import PAGES, ROUTES
from tests.web.walking import API

# What people click, beyond each page as it opens. Each is also asked for over 13 months if it takes a period.
HEAVY = [
    *(f"/costs?by={group}" for group in ("project", "job", "pool", "component")),
    *("/costs?by=job&team={team}&project={project}", "/costs?by=job&pool={pool}", "/costs?by=job&component=energy"),
    *("/costs?by=team&pool={pool}", "/costs?by=pool&team={team}", "/changes?by=pool&team={team}"),
    *(f"/costs/entries?{filters}" for filters in ("team={team}", "job={job}", "use=idle", "use=adjustment")),
    *("/costs/entries?unpriced", "/costs/entries?entries-sort=-Cost", "/costs/entries?entries-page=200"),
    *("/costs/entries?entries-sort=Cost&component=cooling", "/costs?by=job&site=west", "/costs?by=job&vendor=Cloud"),
    *(f"/jobs?q={text}" for text in ("{job}", "{workload}", "nowhere")),
    *("/jobs?team={team}", "/jobs?state=failed", "/jobs?jobs-page=200"),
    *(f"/jobs?jobs-sort={column}" for column in ("Job", "Team", "-Workload", "State", "Started", "-Cost")),
    *("/chargeback?by=project&spread=idle", "/fleet?show=pools", "/audit?q=nowhere", "/curves?workload={workload}"),
    *(f"{API}costs?start={{start}}&end={{end}}&group_by={by}" for by in ("team", "day,team", "job&limit=100", "job")),
    f"{API}costs?start={{start}}&end={{end}}&group_by=month,team&spread=idle",
    *(f"{API}jobs?{filters}" for filters in ("team={team}", "workload={workload}", "offset=10000")),
]


def values() -> dict[str, str]:
    """A job that has epochs, with its names, of which `name` is its team's; last month; and the last 30 days."""
    ended = Epoch.objects.filter(job__state=State.SUCCEEDED).exclude(job__workload="").order_by("-pk")
    job, today = ended.exclude(job__project="")[:1].get().job, timezone.localdate()
    attempt = job.attempts.earliest("pk")
    host = attempt.holdings.earliest("pk").host
    return {
        **{"job": job.name, "team": job.team.name, "project": job.project, "workload": job.workload, "model": "h100"},
        **{"pool": (attempt.pool or host.pool).name, "name": job.team.name, "month": f"{month_of(today) - DAY:%Y-%m}"},
        **{"start": str(today - 29 * DAY), "end": str(today + DAY)},
    }


class Visitors:
    """An admin and an engineer, each with a session and a token."""

    def __init__(self, installation: Installation, cap_s: float) -> None:
        self._url, self._cap_s, self._values = installation.url, cap_s, values()
        self._admin = _signed_in(installation, "admin")
        self._engineer = _signed_in(installation, "engineer", self._values["team"])

    def requests(self) -> Iterator[tuple[str, Callable[[], str]]]:
        """Each one's name, and a call that makes it and returns its fault, if any."""
        texts: dict[str, str] = {}

        def looked_at(address: str) -> httpx.Response | None:
            response = self._get(self._admin, address)
            texts[address] = response.text if response else ""
            return response

        plain = [*pages_found(looked_at, self._values).values(), *routes_found(self._values).values()]
        first = (today := timezone.localdate()) - relativedelta(months=13)
        for address in [*plain, *(each.format(**self._values) for each in HEAVY)]:
            has_period = ">12 months<" in texts.get(address.partition("?")[0], "")
            for variant in dict.fromkeys([address, self._lengthened(address, has_period, first, today)]):
                yield f"`{variant}`", partial(self._fault, self._admin, variant)
            if (address in plain or "sort=" in address or "by=job" in address) and self._is_for_engineers(address):
                yield f"`{address}` as an engineer", partial(self._fault, self._engineer, address)

    def api(self) -> httpx.Client:
        """The admin's client of the REST API, which waits for as long as an export takes."""
        return httpx.Client(base_url=self._url + API, headers=self._admin.headers, timeout=None, trust_env=False)

    def _is_for_engineers(self, address: str) -> bool:
        path = address.partition("?")[0]
        if path.startswith(API):
            return "engineer" in ROUTES.get(f"GET {resolve(path).route.removeprefix(API[1:])}", ())
        return "engineer" in PAGES[name := resolve(path).view_name] and name != "budget"  # That one is another team's.

    def _lengthened(self, address: str, has_period: bool, first: date, last: date) -> str:
        if has_period:
            return f"{address}{'&' if '?' in address else '?'}first={first}&last={last}"
        return address.replace(f"start={self._values['start']}", f"start={first}")

    def _fault(self, client: httpx.Client, address: str) -> str:
        response = self._get(client, address)
        if response is None:
            return f"over {self._cap_s:g} s"
        return str(response.status_code) if response.is_error else ""

    def _get(self, client: httpx.Client, address: str) -> httpx.Response | None:
        try:
            return client.get(self._url + address, timeout=self._cap_s)
        except httpx.TimeoutException:
            return None


def _signed_in(installation: Installation, role: str, team: str | None = None) -> httpx.Client:
    name, browser = f"benchmark-{role}-{User.objects.aggregate(last=Max('pk'))['last']}", Client()
    browser.force_login(user_create(name, role, team))
    cookies = {settings.SESSION_COOKIE_NAME: browser.cookies[settings.SESSION_COOKIE_NAME].value}
    return httpx.Client(
        headers={"Authorization": f"Bearer {token_create(name, role, team)}"}, cookies=cookies, trust_env=False
    )
