"""Who may use each page and route. One that is missing here fails test_access.py."""

ADMIN = {"admin"}
FINANCE = ADMIN | {"finops"}
READS_ALL = FINANCE | {"procurement"}
READS = READS_ALL | {"engineer"}
SUBMITS = ADMIN | {"engineer"}
INGESTS = ADMIN | {"ingest"}
ANYONE = READS | INGESTS | {"anonymous"}

# By the name of the URL pattern.
PAGES = {
    # Access
    "healthz": ANYONE,
    "metrics": set(),  # It opens to tokens alone.
    "sign-in": ANYONE,
    "sign-in-link": ANYONE,
    "sign-out": ANYONE,
    "password": READS,
    "people": ADMIN,
    "person": ADMIN,
    "person-link": ADMIN,
    "person-remove": ADMIN,
    "sso": ADMIN,
    "sso-begin": ANYONE,
    "sso-callback": ANYONE,
    "group-unmap": ADMIN,
    "tokens": ADMIN,
    "token-revoke": ADMIN,
    # The API's description of itself, which holds no data
    "api:api-root": ANYONE,
    "api:openapi-json": ANYONE,
    "api:openapi-view": ANYONE,
    # Spend
    "start": FINANCE,
    "overview": READS,
    "teams": READS_ALL,
    "team": READS,
    "summary": READS_ALL,
    "tour": READS,
    "costs": READS,
    "entries": READS,
    "changes": READS,
    "jobs": READS,
    "job": READS,
    "scorecards": READS,
    "workloads": READS,
    "curves": READS,
    "ranking": READS,
    # Telemetry and its collectors
    "data-health": READS_ALL,
    "racks": READS_ALL,
    "rack-detail": READS_ALL,
    "thermal": READS,
    "traffic": READS_ALL,
    "job-fabric": READS,
    "collectors": ADMIN,
    "collector": ADMIN,
    "collector-add": ADMIN,
    "collector-edit": ADMIN,
    "collector-act": ADMIN,
    "mappings": ADMIN,
    "mapping-add": ADMIN,
    "mapping-edit": ADMIN,
    "mapping-remove": ADMIN,
    # Decisions
    "savings": READS,
    "scenarios": READS_ALL,
    "scenario": READS_ALL,
    "substitutes": READS_ALL,
    "scenario-new": READS_ALL,
    "scenario-edit": READS_ALL,
    "contracts": READS_ALL,
    "pilots": READS_ALL,
    **{f"{noun}-{act}": FINANCE for noun in ("contract", "order", "pilot") for act in ("new", "edit")},
    **{f"{noun}-remove": FINANCE for noun in ("contract", "order", "pilot", "scenario")},
    # Books
    "chargeback": READS,
    "exports": READS_ALL,
    "export": READS_ALL,
    "audit": READS_ALL,
    # Set-up
    "imports": FINANCE,
    "blank-table": FINANCE,
    "fleet": READS_ALL,
    "host": READS_ALL,
    "catalogue": READS,
    "device": ADMIN,
    "list-prices": READS_ALL,
    "list-price": FINANCE,
    # The queue
    "queue": READS,
    "slices": READS,
    "job-submit": SUBMITS,
    "job-cancel": SUBMITS,
    "job-logs": SUBMITS,
    "capacity": READS,
    "quota": FINANCE,
    "rack": FINANCE,
    # Budgets and the queue
    "budgets": READS,
    "budget": READS,
    "budget-new": FINANCE,
    "budget-edit": FINANCE,
    "budget-remove": FINANCE,
    "budget-override": FINANCE,
    "override-end": FINANCE,
    "anomalies": READS,
    "channels": ADMIN,
    "channel": ADMIN,
    "channel-test": ADMIN,
    "channel-remove": ADMIN,
    # Close, reconciliation and data health
    "months": READS_ALL,
    "month": READS_ALL,
    "month-close": FINANCE,
    "verify": FINANCE,
    "reconciliation": READS_ALL,
    "reconciliation-accept": FINANCE,
    "vendor-match": FINANCE,
    "bill-file-remove": FINANCE,
}

# By method and pattern, below /api/v1/.
ROUTES = {
    # Costs and jobs
    "GET costs": READS,
    "GET jobs": READS,
    "GET jobs/<text:job>": READS,
    "GET jobs/<text:job>/epochs": READS,
    "GET jobs/<text:job>/overruns": READS,
    "GET scorecards": READS,
    "GET curves": READS,
    "GET scorecards/ranking": READS,
    "GET exports/<kind>": READS_ALL,
    "POST imports/<kind>": FINANCE,
    # Telemetry
    "GET data-health": READS_ALL,
    "GET thermal-events": READS,
    "GET jobs/<text:job>/fabric": READS,
    # Decisions
    "GET savings": READS,
    **{f"GET {noun}": READS_ALL for noun in ("contracts", "orders", "breaches", "commitments", "pilots")},
    "GET scenarios": READS_ALL,
    "GET substitutes": READS_ALL,
    # Ingest
    "POST write": INGESTS,
    "POST otlp/v1/metrics": INGESTS,
    # Dispatch
    "POST jobs": SUBMITS,
    "POST quotes": SUBMITS,
    "POST progress": SUBMITS,
    "POST jobs/<text:job>/cancel": SUBMITS,
    "GET quotas": READS,
    "PUT quotas": FINANCE,
    "GET racks": READS_ALL,
    "PUT racks": FINANCE,
    # Budgets and dispatch
    "GET budgets": READS,
    "GET anomalies": READS,
    "GET admission": READS,
    # Close, reconciliation and data health
    "GET months": READS_ALL,
    "GET months/<month>": READS_ALL,
    "POST months/<month>/close": FINANCE,
    "POST verify": FINANCE,
    "GET months/<month>/reconciliation": READS_ALL,
    "POST months/<month>/reconciliation/accept": FINANCE,
    "PUT vendor-names": FINANCE,
    "DELETE bill-files/<int:id>": FINANCE,
}

# What the walk puts in place of each <parameter>; any other gets "1".
ARGUMENTS = {
    "job": "their/job",
    "kind": "chargeback",
    "month": "2026-01",
    "name": "vision",
}
