"""Gunicorn's settings: `gunicorn --config python:gridcost.site.gunicorn`."""

import os
from typing import Any

from gunicorn.glogging import Logger


class OurLogger(Logger):  # type: ignore[misc]
    """Gunicorn's own lines go to Django's handler, and so take its form."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers, self.error_log.propagate = [], True


wsgi_app = "gridcost.site.wsgi"
preload_app = True
workers = int(os.environ.get("WEB_CONCURRENCY") or min(os.cpu_count() or 1, 4))
worker_class, threads = "gthread", 8  # Each thread keeps one connection to PostgreSQL.
keepalive = 75  # Longer than senders of telemetry wait between requests.
graceful_timeout = 3
logger_class, loglevel = OurLogger, "warning"
control_socket_disable = True
