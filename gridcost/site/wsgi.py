"""The WSGI application."""

import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import resolve
from django.utils.module_loading import import_string

from gridcost.site.logs import process_named
from gridcost.site.request_log import logged

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gridcost.site.settings")
process_named("web")
_django = get_wsgi_application()
resolve("/healthz")  # Imports every view now, so that gunicorn's workers share them and no request waits for it.
application = logged(import_string("gridcost.web.routes.ingest.express")(_django))  # It needs Django set up.
gc.freeze()  # So no request waits while all of that is searched for garbage.
