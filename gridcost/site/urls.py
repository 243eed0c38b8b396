"""Every address that GridCost answers."""

from django.urls import include, path

from gridcost.site.health import healthz, server_error
from gridcost.site.metrics import metrics

handler500 = server_error
urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("", include("gridcost.web.urls")),
]
