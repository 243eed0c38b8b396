"""The dispatcher's own steps on real PostgreSQL, with a clock that the test moves. Jobs come and go by the API."""

from datetime import timedelta
from decimal import Decimal

from gridcost.accounts.models import Team
from gridcost.exchange.files import File
from gridcost.exchange.services import import_run
from gridcost.fleet.models import Pool
from gridcost.fleet.services import rows_save
from gridcost.jobs.models import Attempt, Job
from gridcost.policy.services import sync
from scheduler.loading.conditions import conditions_load
from scheduler.reconciler import pool_reconcile
from scheduler.rounds import dispatch
from tests.builders import at, one, rate
from tests.policy.builders import NOW
from tests.web.clients import with_token

SPEC = {"name": "run", "team": "vision", "command": ["train"], "hardware": ["h100:1"], "max_runtime": "1h"}
CHECKPOINTS = {"preemption": {"notice": "0s", "min_run": "0s"}}


def pool(name="cloud", price=None, *, model="h100", chips=None, backend="simulated", site="region", **settings):
    """A pool that takes jobs, rented at `price` if it is given one."""
    rows_save([Pool(name=name, backend=backend, chips=chips, settings={k: str(v) for k, v in settings.items()})])
    if price is not None:
        rate(price, name, model, site=site)


class Grid:
    def __init__(self):
        self.now = at(NOW)
        self.api = with_token()
        one(Team, "vision")

    def post(self, path, **fields):
        return self.api.post(f"/api/v1/{path}", SPEC | fields, "application/json")

    def submit(self, **fields):
        response = self.post("jobs", **fields)
        assert response.status_code == 201, response.text
        return response.json()["job"]

    def start(self, **fields):
        """Submit, and let the dispatcher act."""
        name = self.submit(**fields)
        self.turn()
        return name

    def refusal(self, **fields):
        response = self.post("jobs", **fields)
        assert response.status_code == 422, response.text
        return response.json()["detail"]

    def quote(self, **fields):
        response = self.post("quotes", **fields)
        assert response.status_code == 200, response.text
        return response.json()["rows"]

    def load(self, kind, text):
        return import_run(kind, [File(f"{kind}.csv", text.encode())])

    def cancel(self, name):
        return self.api.post(f"/api/v1/jobs/{name}/cancel")

    def reconcile(self):
        for each in Pool.objects.filter(launches__live=True).distinct():
            pool_reconcile(each)

    def turn(self, **later):
        """Move the clock on, and take enough steps for a job to stop and another to start in its place."""
        self.now += timedelta(**later)
        conditions = conditions_load(self.now)
        for _ in range(2):
            self.reconcile()
            dispatch(conditions)
            self.reconcile()

    def states(self, *names):
        return [Job.objects.get(name=name).state for name in names]

    def reason(self, name):
        return Job.objects.get(name=name).reason

    def attempts(self, name):
        return list(Attempt.objects.filter(job__name=name).order_by("pk"))

    def pools(self, name):
        return [attempt.pool.name for attempt in self.attempts(name)]

    def hosts(self, name):
        return {held.host.name: held.devices for held in self.attempts(name)[-1].holdings.all()}

    def job(self, name):
        sync()
        return self.api.get(f"/api/v1/jobs/{name}").json()

    def cost(self, name):
        return Decimal(self.job(name)["cost"])
