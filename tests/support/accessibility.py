"""axe-core, run in the open page."""

import os
from pathlib import Path

import pytest

AXE = Path(os.environ.get("AXE_CORE", "/var/cache/gridcost-ci-axe/node_modules/axe-core/axe.min.js"))


def axe_install(page):
    """For each page that it opens from now on. The browser compiles it once, and no security policy refuses it."""
    if not AXE.exists():
        pytest.skip("needs the path of axe.min.js in AXE_CORE")
    page.add_init_script(f"window.axeLoad = function () {{ {AXE.read_text()}\n}}")


def serious_findings(page, *only):
    """What axe-core rates as serious or critical, by `only` these rules if any are named.

    A chart is one image with a description, so the thousands of shapes inside it are passed over.
    """
    page.evaluate("window.axe ? null : axeLoad()")
    options = {"resultTypes": ["violations"], **({"runOnly": list(only)} if only else {})}
    violations = page.evaluate("async options => (await axe.run({exclude: ['.plot']}, options)).violations", options)
    return [
        f"{page.url}: {violation['id']}: {node['html'][:200]}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
