"""An engineer sees no other team's jobs or costs, on any page or route that the resolver knows.

Each request is made twice: with the other team's work in the database, and as if that team had never been. The answers
must be the same. That catches what no search for names would: a total, a rank, or a 403 in place of a 404.
"""

import difflib
import html
import re
from collections import Counter
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import pytest
import yaml
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.jobs.models import Job
from gridcost.policy.models import Budget
from scheduler.backends.engine import Phase, Status
from scheduler.endings import attempt_ended
from scheduler.models import Launch
from tests.scheduler.driving import SPEC, Grid, pool
from tests.web import world
from tests.web.clients import signed_in, with_token
from tests.web.doors import ARGUMENTS
from tests.web.walking import API, filled, parameters_noted, patterns, undone

pytestmark = pytest.mark.usefixtures("db", "valkey")
# What routes ask for. Pages choose their own period, which must not follow the other team's work either.
REQUIRED = {"start": "2026-01-01", "end": "2026-02-01", "workload": "resnet", "team": "vision"}
THEIR_FILTERS = {name: f"their-{name}" for name in ("team", "project", "job", "user", "workload", "budget")}
THEIR_FILTERS |= {"name": "their-job", "like": "their-job", "q": "their", "host": "a", "spread": "idle"}
SPECS = [{"workload": "resnet", "epochs": 2}, *({name: f"their-{name}"} for name in ("team", "project", "workload"))]
SPECS += [{"name": "their-job"}]
# How much of a pool is taken is no secret, as long as no one is named.
SHOW_CHIPS_IN_USE = ("/capacity", "/slices")
RANDOM = re.compile(r'(?<=name="csrfmiddlewaretoken" value=")\w+|(?<="job": "their-job-)\w+|(?<="job": "run-)\w+')
MOST_VALUES = 12


class Request(NamedTuple):
    url: str
    spec: str | None = None  # It is a POST if it has one.
    is_fragment: bool = False


class Visitor:
    def __init__(self, role):
        self.pages, self.routes = signed_in(role), with_token(role)

    def answer(self, request):
        client = self.routes if request.url.startswith(API) else self.pages
        with undone():
            if request.spec is None:
                response = client.get(request.url, headers={"HX-Request": "true"} if request.is_fragment else {})
            elif client is self.routes:
                response = client.post(request.url, request.spec, "application/yaml")
            else:
                response = client.post(request.url, {"spec": request.spec, "quote": ""})
            content = RANDOM.sub("", response.getvalue().decode())
        return f"{response.status_code} {response.get('Location', '')}\n{content}"


def entrances():
    """Every pattern, with our ids and with theirs."""
    for prefix, team in ("", "vision"), ("their-", "their-team"):
        names = {"team": team, "name": team, "workload": f"{prefix}workload"}
        names["pk"] = Budget.objects.get(name=f"{prefix}budget").pk
        for job in Job.objects.filter(name__regex=f"^{prefix}(job|hot|running|waiting)").order_by("name"):
            for name, pattern in patterns():
                if not name.startswith(("sign-", "api:openapi")):
                    yield filled(pattern, ARGUMENTS | names | {"job": job.name})


def walk(visitor, paths):
    """The answer to each request that can be found from these paths."""
    answers, tried = {}, Counter()

    def ask(request):
        if request not in answers:
            answers[request] = visitor.answer(request)
        return answers[request]

    def follow(request):
        for found in links(request.url, ask(request)):
            if found not in answers and (found.is_fragment or is_new(found.url, tried)):
                follow(found)

    for path in dict.fromkeys(paths):
        with parameters_noted() as names:
            missing = re.findall(r'"missing", "loc": \["query", "(\w+)"', ask(Request(path)))
            required = {name: REQUIRED.get(name, 1) for name in missing}
            ask(Request(address(path, required)))
        follow(Request(address(path, required)))
        for name in sorted(names & THEIR_FILTERS.keys()):
            ask(Request(address(path, required | {name: THEIR_FILTERS[name]})))
        if ask(Request(path)).startswith("405") or path.endswith(("/jobs", "/submit")):
            for fields in SPECS:
                answer = ask(Request(path, yaml.safe_dump(SPEC | fields)))
                if fields is SPECS[0] and not answer.startswith("20"):  # It takes no spec, or none from an engineer.
                    break
    return answers


def address(path, query):
    return f"{path}?{urlencode(query)}" if query else path


def links(url, answer):
    """Its links, htmx's fragments, and each choice that its filters offer."""
    content = answer.partition("<main")[2]
    for attribute, target in re.findall(r'\b(href|hx-get)="([/?][^"#]*)', content):
        yield Request(urljoin(url, html.unescape(target)), is_fragment=attribute == "hx-get")
    for name, options in re.findall(r'<select name="(\w+)"(.*?)</select>', content, re.S):
        for value in re.findall(r'value="([^"]+)"', options):
            yield Request(address(urlsplit(url).path, {name: html.unescape(value)}))


def is_new(url, tried):
    """One address is enough for each value of each of a page's parameters, save those that only arrange its rows."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    if query.get("format", "csv") != "csv":
        return False
    for name, value in query.items():
        most = MOST_VALUES if name in ("by", "download", "show") else 0 if name.endswith(("sort", "page")) else 1
        if not tried[parts.path, name, value] and tried[parts.path, name] < most:
            tried.update([(parts.path, name, value), (parts.path, name)])
            return True
    return False


def leaks(role, monkeypatch, paths=None):
    """The requests made, and for each whose answer tells of the other team, what it tells."""
    grid, visitor = world.ours(monkeypatch), Visitor(role)
    with undone():
        world.theirs(grid)
        answers = walk(visitor, paths or entrances())
    found = {}
    for request, answer in answers.items():
        if request.url.startswith(SHOW_CHIPS_IN_USE):
            told = [] if "their" in request.url else re.findall(r"their-\w+", answer)
        else:
            difference = difflib.unified_diff(visitor.answer(request).splitlines(), answer.splitlines(), n=0)
            told = [line[:300] for line in difference][2:8]
        if told:
            found[request] = told
    return answers, found


def test_no_answer_to_an_engineer_depends_on_another_teams_work(monkeypatch):
    answers, found = leaks("engineer", monkeypatch)
    assert not found, "\n".join(f"{request}: {told}" for request, told in found.items())
    opened = [request for request, answer in answers.items() if answer.startswith("200")]
    assert any("download=" in request.url for request in opened)
    assert any(request.is_fragment for request in opened)
    assert any(request.spec for request in opened)


def test_the_same_walk_finds_that_work_for_someone_who_may_see_it(monkeypatch):
    _, found = leaks("finops", monkeypatch, [f"{API}costs", f"{API}jobs/their-job"])
    assert Request(f"{API}jobs/their-job") in found
    assert any(request.url.startswith(f"{API}costs?") for request in found)


def test_an_engines_word_on_a_stock_out_does_not_name_the_job_that_met_it():
    grid = Grid()
    pool(price=1)
    grid.start(name="their-job", team=Team.objects.create(name="their-team").name)
    launch = Launch.objects.get()
    attempt_ended(launch, Status(Phase.NO_CAPACITY, message=f"No room for nodes/{launch.name}"), timezone.now())
    assert "(No room for nodes/…)" in signed_in("engineer").get("/capacity").text


@pytest.mark.parametrize("team", ["their-team", "no-such-team", ""])
def test_asking_for_another_teams_costs_is_refused(grid, team):
    assert signed_in("engineer").get(f"/costs/entries?team={team}").status_code == 403
    assert with_token("engineer").get(address(f"{API}costs", REQUIRED | {"team": team})).status_code == 403
