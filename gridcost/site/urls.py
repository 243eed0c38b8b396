"""Every address that GridCost answers."""

from django.urls import include, path

from gridcost.site.health import healthz
from gridcost.site.metrics import metrics

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("", include("gridcost.web.urls")),
]
