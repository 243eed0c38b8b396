"""Every address that GridCost answers."""

from django.urls import include, path

from gridcost.site.health import bad_request, healthz, server_error
from gridcost.site.metrics import metrics

handler400, handler500 = bad_request, server_error
urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("", include("gridcost.web.urls")),
]
