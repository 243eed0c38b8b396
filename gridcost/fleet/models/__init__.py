from gridcost.fleet.models.changes import Change, PriceInput
from gridcost.fleet.models.devices import DeviceModel
from gridcost.fleet.models.hardware import Backend, Host, Pool, Rate, Terms
from gridcost.fleet.models.sites import EgressRate, ExchangeRate, Rack, Site, SiteTerms, Tariff

__all__ = [
    "Backend",
    "Change",
    "DeviceModel",
    "EgressRate",
    "ExchangeRate",
    "Host",
    "Pool",
    "PriceInput",
    "Rack",
    "Rate",
    "Site",
    "SiteTerms",
    "Tariff",
    "Terms",
]
