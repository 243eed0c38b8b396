"""The product's settings, pointed at servers in a temporary home. The `servers` fixture starts them."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from gridcost.site.embedded.home import Home
from gridcost.site.embedded.servers import Postgres, Valkey


class ThrowawayPostgres(Postgres):
    options = Postgres.options | {"fsync": "off", "full_page_writes": "off", "shared_buffers": "128MB"}
    initdb_options = [*Postgres.initdb_options, "--no-sync"]


home = Home(Path(tempfile.mkdtemp(prefix="gridcost-tests-")))
atexit.register(shutil.rmtree, home.path, ignore_errors=True)
SERVERS = POSTGRES, VALKEY = ThrowawayPostgres(home), Valkey(home)

os.environ.pop("GRIDCOST_URL", None)
os.environ.update({server.variable: server.url for server in SERVERS})
os.environ.update(GRIDCOST_HOME=str(home.path), GRIDCOST_SECRET_KEY=home.secret_key())

# Any issuer installs allauth. Only the tests of single sign-on then name one, which is their own mock.
with mock.patch.dict(os.environ, GRIDCOST_OIDC_ISSUER="http://localhost"):
    from gridcost.site.settings import *  # noqa: F403
OIDC_ISSUER = ""

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise every new test client lists every static file.
