import sys

import django

django.setup()

from gridcost.demo.live.feed import feed_run  # noqa: E402 - models can be imported only once Django is set up

feed_run(sys.argv[1])
