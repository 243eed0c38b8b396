"""Settings, URLs, the Celery app, the command line and the embedded servers."""

import atexit
import gc

# Every process begins here. Python's modules, then imports, pricing and planning, keep millions of objects alive, which
# the collector would walk again and again, and once more on the way out.
gc.set_threshold(200_000)
atexit.register(gc.freeze)
