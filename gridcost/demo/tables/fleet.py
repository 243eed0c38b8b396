"""The tables that are imported once: places, hardware, prices, limits and paperwork."""

from collections.abc import Iterator

from dateutil.relativedelta import relativedelta

from gridcost.clock import DAY
from gridcost.demo import grid
from gridcost.demo.calendar import Calendar
from gridcost.demo.tables import Row, csv_of
from gridcost.demo.workloads import FOLDING, RESNET, VIT

SITES = f"""site,timezone,pue,electricity_per_kwh,facility_per_kw_month,carbon_g_per_kwh,power_limit_kw
oslo,Europe/Oslo,1.15,0.085,115,28,90
dallas,America/Chicago,1.45,0.072,140,385,60
{grid.CLOUD_SITE},America/New_York,1.1,,,320,
"""
RACKS = """site,rack,power_limit_kw
oslo,o1,25
oslo,o2,25
oslo,o3,20
oslo,o4,8
dallas,d1,17
dallas,d2,17
dallas,d3,12
dallas,d4,12
"""
EGRESS_RATES = f"""site,destination,from_gib,price_per_gib
{grid.CLOUD_SITE},internet,0,0.11
{grid.CLOUD_SITE},internet,1024,0.09
{grid.CLOUD_SITE},internet,10240,0.08
{grid.CLOUD_SITE},inter-region,0,0.02
"""
QUOTAS = """team,model,chips
speech,a100,8
biology,a100,16
language,v5p,40
research,,32
"""
# How an epoch's time and a chip's draw follow its power limit, as shares of those at the highest.
_POWER_SWEEP = {1: (1, 0.93), 0.86: (1.03, 0.83), 0.71: (1.11, 0.7), 0.57: (1.29, 0.565), 0.43: (1.78, 0.428)}


def fleet_tables(calendar: Calendar) -> dict[str, str]:
    """By kind of import, in the order of importing."""
    return {
        "teams": csv_of({"team": team, "cost_centre": centre} for team, centre in grid.COST_CENTRES.items()),
        "sites": SITES,
        "tariffs": _tariffs(calendar),
        "hosts": csv_of(_hosts(calendar)),
        "rates": csv_of(_rates(calendar)),
        "pools": csv_of(
            {"pool": pool, "backend": "simulated", "tags": grid.TAG, "poll_every": "5s", **settings}
            for pool, settings in grid.SIMULATED.items()
        ),
        "racks": RACKS,
        "quotas": QUOTAS,
        "egress-rates": EGRESS_RATES,
        "measurements": csv_of(_measurements()),
        "contracts": _contracts(calendar),
        "orders": _orders(calendar),
    }


def _tariffs(calendar: Calendar) -> str:
    start = calendar.first_day - DAY
    return f"""site,start,price_per_kwh,days,from_time,to_time
dallas,{start},0.072,,,
dallas,{start},0.168,mon-fri,14:00,20:00
oslo,{start},0.078,,,
oslo,{start},0.096,mon-fri,06:00,22:00
"""


def _hosts(calendar: Calendar) -> Iterator[Row]:
    """The books begin with the first purchase, so none is older than the history."""
    for name, site, rack, pool, machine in grid.HOSTS.values():
        yield {
            **{"host": name, "site": site, "rack": rack, "pool": pool, "model": machine.model, "chips": machine.chips},
            **{"vendor": machine.vendor, "purchase_price": machine.price, "salvage": machine.price // 10},
            **{"in_service": calendar.start, "life_months": 48, "support_per_year": machine.support_per_year},
            "base_watts": machine.base_watts,
        }


def _rates(calendar: Calendar) -> Iterator[Row]:
    term = {"start": calendar.start, "end": calendar.start + relativedelta(years=1)}
    for rental in grid.RENTALS:
        what = {"pool": rental.pool, "model": rental.model, "site": grid.CLOUD_SITE, "vendor": grid.CLOUD}
        yield {**what, "terms": "on_demand", "price_per_chip_hour": rental.on_demand}
        if rental.spot:
            yield {**what, "terms": "spot", "price_per_chip_hour": rental.spot}
        if chips := rental.committed_chips:
            yield {**what, "terms": "committed", "price_per_chip_hour": rental.committed, "chips": chips, **term}


def _measurements() -> Iterator[Row]:
    yield {"workload": RESNET.name, "model": "a100", "chips": 2, "seconds_per_epoch": 60 * RESNET.minutes["a100:2"]}
    for workload in (VIT, FOLDING):
        for model, most_watts in (("h100", 700), ("a100", 400)):
            for limit, (time, draw) in _POWER_SWEEP.items():
                yield {
                    **{"workload": workload.name, "model": model, "chips": 8},
                    "seconds_per_epoch": round(60 * workload.minutes[f"{model}:8"] * time),
                    "power_limit_watts": round(most_watts * limit, -1),
                    "average_watts": round(most_watts * draw),
                }


def _contracts(calendar: Calendar) -> str:
    signed, year = calendar.first_day - 150 * DAY, relativedelta(years=1)
    return f"""contract,vendor,start,end,committed_spend,delivery_days,late_percent_per_week,late_cap_percent,\
replacement_days,replacement_penalty
Aster supply agreement,{grid.ASTER},{signed},{signed + 3 * year},4500000,84,0.5,5,5,120
Birch supply agreement,{grid.BIRCH},{signed},{calendar.day(70)},550000,70,0.5,5,7,90
Cirrus spend commitment,{grid.CLOUD},{calendar.first_day},{calendar.first_day + year},2400000,,,,,
"""


def _orders(calendar: Calendar) -> str:
    """The first five bought the hosts."""

    def before(ordered: int, delivered: int) -> str:
        return f"{calendar.first_day - ordered * DAY},{calendar.first_day - delivered * DAY}"

    aster, birch, day = "Aster supply agreement", "Birch supply agreement", calendar.day
    return f"""order,contract,kind,model,chips,value,ordered,delivered
PO-1041,{aster},purchase,h100,48,{6 * grid.H100.price},{before(95, 14)}
PO-1042,{aster},purchase,h100,32,{4 * grid.H100.price},{before(108, 6)}
PO-1043,{aster},purchase,a100,32,{4 * grid.A100.price},{before(60, 12)}
PO-1044,{birch},purchase,mi300x,16,{2 * grid.MI300X.price},{before(66, 8)}
PO-1045,{birch},purchase,cpu,512,{4 * grid.CPU.price},{before(45, 20)}
RMA-2207,{aster},replacement,h100,1,,{day(-58)},{day(-54)}
RMA-2231,{birch},replacement,mi300x,1,,{day(-41)},{day(-29)}
PO-1102,{aster},purchase,h100,16,{2 * grid.H100.price},{day(-30)},
"""
