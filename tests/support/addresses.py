"""An address for every page and GET route, found as a visitor would find it: by following links."""

import html
import re
from urllib.parse import urlencode, urlsplit

from django.urls import Resolver404, resolve

from gridcost.web.api import api
from tests.web.walking import API, patterns

# They sign in or out, or are files, whose cost is that of their rows.
NOT_PAGES = {"sign-in-link", "sso-begin", "sso-callback", "export", "api:export_file", "api:api-root"}


def pages_found(get, values):
    """By name. `values` fill the parameters that they name, and links on the pages fill the rest."""
    fillable = {name: _filled(pattern, values) for name, pattern in patterns() if not pattern.startswith(API)}
    waiting = {name: address for name, address in fillable.items() if address and name not in NOT_PAGES}
    found, seen = {}, {*waiting, *NOT_PAGES}
    while waiting:
        response = get(address := waiting.pop(name := next(iter(waiting))))
        if response is None or response.status_code not in (404, 405):
            found[name] = address
        for linked, path in _links("" if response is None or getattr(response, "streaming", False) else response.text):
            if linked not in seen and not path.startswith(API):
                waiting[linked] = path
                seen.add(linked)
    return found


def routes_found(values):
    """By path, each with the parameters that it requires."""
    found = {}
    for path, methods in api.get_openapi_schema(path_prefix=API)["paths"].items():
        if "get" in methods and not path.startswith(f"{API}exports/"):
            required = [p["name"] for p in methods["get"]["parameters"] if p["required"] and p["in"] == "query"]
            found[path] = f"{path.format(**values)}?{urlencode({name: values[name] for name in required})}".rstrip("?")
    return found


def _filled(pattern, values):
    try:
        return re.sub(r"<(?:\w+:)?(\w+)>", lambda parameter: values[parameter[1]], pattern)
    except KeyError:
        return None


def _links(page):
    for address in dict.fromkeys(re.findall(r'href="(/[^"?#]*)', page)):
        try:
            yield resolve(path := urlsplit(html.unescape(address)).path).view_name, path
        except Resolver404:
            continue
