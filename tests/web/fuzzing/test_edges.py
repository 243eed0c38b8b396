"""A sound request to each page and route, with one value at a time pushed to the edge of its kind, gets no 500.

Random input seldom gets past validation, and this does. GRIDCOST_FUZZ_EXAMPLES makes it try every case, not a sample.
"""

import json
import os
import random
import re
from functools import partial
from itertools import product

from django import forms

from gridcost.accounts.models import User
from gridcost.exchange.exports import exports
from gridcost.fleet.models import Host
from gridcost.policy.models import Budget
from gridcost.policy.services import sync
from gridcost.web.api import api
from scheduler.loading.conditions import conditions_load
from scheduler.rounds import dispatch
from tests.web.clients import signed_in, with_token
from tests.web.walking import API, filled, parameters_noted, patterns, undone
from tests.web.world import KNOWN, SPEC

SAMPLE = 200
TEXTS = ["", "a\0b", "\ud800", "İ" * 150, "".join(random.Random(1).choices("abcdefghijklmnop", k=9000)), "²", "a\nb"]
NUMBERS = [0, -1, 10**6, 2**31, 2**63 - 1, 10**30, 1e-320, 1e308, float("nan"), float("inf")]
DAYS = ["0001-01-01", "1970-01-01", "2199-12-31", "9999-12-31"]
TIMES = [f"{day}T{time}" for day in DAYS for time in ("00:00:00+23:59", "23:59:59-23:59")]

NOON, SOON = "2026-01-10T11:00:00Z", "2026-01-10T11:30:00Z"
QUERY = {"start": "2026-01-01", "end": "2026-02-01", "first": "2026-01-01", "last": "2026-01-31", "day": "2026-01-05"}
QUERY |= {"chips": 1, "time_limit_seconds": 60}
FULL_SPEC = SPEC | {"workload": "resnet", "project": "project", "deadline": "2026-01-11T00:00:00Z", "epochs": 2}
FULL_SPEC |= {"max_cost_per_epoch": 100, "egress_gib": 1, "checkpoint_gib": 1, "bandwidth_gbps": 0, "slices": 1}
FULL_SPEC |= {"env": {"A": "b"}, "image": "train:7", "memory": 1, "preemption": {"notice": "1m"}, "sites": ["region"]}
REPORT = {
    "run": {"job": "outside", "engine_id": "7", "cluster": "c", "start": NOON, "end": SOON, "workload": "resnet"},
    "epochs": [{"number": 1, "start": NOON, "end": SOON, "steps": 1, "loss": 0.5, "transfer_seconds": 1}],
    "transfers": [{"time": NOON, "destination": "internet", "bytes": 1}],
    "checkpoint": {"uri": "file:///checkpoint", "epoch": 1},
}
BODIES = {
    "POST jobs": FULL_SPEC,
    "POST quotes": FULL_SPEC,
    "POST progress": REPORT,
    "PUT quotas": [{"team": "vision", "model": "h100", "chips": 1}],
    "PUT racks": [{"site": "dc", "rack": "r1", "power_limit_kw": 1, "zone": "z"}],
    "PUT vendor-names": {"name": "Cloud Inc", "vendor": "Cloud"},
}


def edges(value):
    if not isinstance(value, str):
        return NUMBERS
    return (TIMES if "T" in value else DAYS) if re.match(r"\d{4}-\d\d-\d\d", value) else TEXTS


def variants(sound):
    """Each copy of a body in which one value is an edge."""
    if isinstance(sound, dict):
        return [sound | {name: changed} for name, value in sound.items() for changed in variants(value)]
    return [[changed] for changed in variants(sound[0])] if isinstance(sound, list) else edges(sound)


def typed(fields):
    """As a query or a form would carry them, which no lone surrogate survives."""
    return {name: str(value).encode(errors="replace") for name, value in fields.items()}


def query_cases(client, path):
    with parameters_noted() as names, undone():
        method = "GET" if client.get(path).status_code != 405 else "POST"
        client.generic(method, path, query_params={"start": QUERY["start"], "end": QUERY["end"]})
    sound = {name: value for name, value in (KNOWN | QUERY).items() if name in names and path.startswith(API)}
    for name in sorted(names):
        for value in edges(QUERY[name]) if name in QUERY else [*TEXTS, "-1", 10**30, "nan", "1e308", "1e-320"]:
            fields = typed(sound | {name: value})
            if method == "GET" or path.startswith(API):
                yield f"{method} {path} {name}", partial(client.generic, method, path, query_params=fields)
            else:  # A form that is on another page.
                yield f"POST {path} {name}", partial(client.post, path, fields)


def form_cases(client, path):
    with undone():
        form = (client.get(path).context or {}).get("form")
    if isinstance(form, forms.BaseForm):
        sound = {each.name: sound_value(each) for each in form}
        for name, value in sound.items():
            for edge in edges(value):
                given = {each.name: sound[each.name] for each in form if each.field.required or each.value()}
                yield f"POST {path} {name}", partial(client.post, path, typed(given | {name: edge}))


def sound_value(bound):
    field, value = bound.field, bound.value()
    if isinstance(field, forms.IntegerField):  # And so floats and decimals.
        return float(value) if "." in str(value) else int(value or 1)
    if isinstance(field, forms.DateField | forms.DateTimeField):
        return str(value or ("2026-02-01" if bound.name in ("end", "due", "expires") else "2026-01-01"))
    choices = [choice for choice, _ in getattr(field, "choices", []) if choice]
    return str(value or next(iter(choices), KNOWN.get(bound.name, "x")))


def cases():
    pages, routes = signed_in(), with_token()
    pks = {"budgets": Budget, "people": User, "fleet": Host}
    for name, pattern in patterns():
        if name not in ("healthz", "sign-out", "api:openapi-json", "api:openapi-view"):
            model = pks.get(pattern.split("/")[1])
            path = filled(pattern, KNOWN | {"name": "vision", "pk": model.objects.earliest("pk").pk if model else 1})
            yield from query_cases(routes if path.startswith(API) else pages, path)
            yield from () if path.startswith(API) else form_cases(pages, path)
    for kind, start, end in product(exports(), DAYS[:2], DAYS[1:]):
        yield f"GET export {kind}", partial(routes.get, f"{API}exports/{kind}", {"start": start, "end": end})
    for route, body in BODIES.items():
        method, path = route.split()
        for sent in map(json.dumps, variants(body)):
            yield route, partial(routes.generic, method, API + path, sent, "application/json")


def tried(method, send, grid, reader):
    """The test client raises whatever would be a 500. What is accepted must not break whatever reads it next."""
    response = send()
    response.getvalue()
    assert not response.get("Location", "").startswith("/sign-in?")
    is_form_again = response.status_code == 200 and "html" in response["Content-Type"]
    if method != "GET" and response.status_code < 400 and not is_form_again:
        dispatch(conditions_load(grid.now))
        sync()
        for path in ("/", "/budgets", "/queue", "/contracts", "/scenarios", "/jobs/outside"):
            reader.get(path)


def test_no_edge_of_any_value_gets_a_500(sealed):
    every, reader, faults = list(cases()), signed_in(), []
    for label, send in every if "GRIDCOST_FUZZ_EXAMPLES" in os.environ else random.Random(1).sample(every, SAMPLE):
        try:
            with undone():
                tried(label.split()[0], send, sealed, reader)
        except Exception as error:
            faults.append(f"{label}: {error!r:.200} from {send.args[2:] or send.keywords or send.args!a:.800}")
    assert not faults, "\n".join(faults)


def test_each_route_that_takes_json_has_a_sound_body_here(sealed):
    paths = api.get_openapi_schema(path_prefix="/")["paths"]
    operations = {f"{method.upper()} {path[1:]}": each for path in paths for method, each in paths[path].items()}
    assert {name for name, each in operations.items() if "application/json" in str(each.get("requestBody"))} == {
        *BODIES
    }
    for route, body in BODIES.items():
        method, path = route.split()
        assert with_token().generic(method, API + path, json.dumps(body), "application/json").status_code < 300, route


def test_the_edges_that_once_failed_get_their_right_answers(sealed):
    client = with_token()
    for kind in exports():
        whole, january = (
            client.get(f"{API}exports/{kind}?start={start}&end={end}").getvalue().count(b"\n")
            for start, end in [("0001-01-01", "9999-12-31"), ("2026-01-01", "2026-02-01")]
        )
        assert whole == january, kind
    assert "times max_cost_per_epoch" in sealed.refusal(workload="resnet", max_cost_per_epoch="1e-9")
    anomalies = client.get(f"{API}anomalies?start=2026-01-01&end=2026-02-01").json()["rows"]
    assert ("vision", "2026-01-09") in [(row["team"], row["day"]) for row in anomalies]
    sealed.submit(deadline="9999-12-31T23:59:59-05:00")
    assert "30 Dec 9999" in signed_in().get("/queue").text
    assert b"9999-12-30T00:00:00Z" in signed_in().get("/queue?download=waiting").getvalue()
