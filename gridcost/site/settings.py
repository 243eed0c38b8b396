"""Django's settings, from the environment. docs/deployment.md lists the variables."""

import os
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url

from gridcost.site import logs

_PACKAGE = Path(__file__).resolve().parent.parent

DEBUG = False
SECRET_KEY = os.environ.get("GRIDCOST_SECRET_KEY", "")
# Without DATABASE_URL, Django has no database, which is enough for makemigrations and mypy.
_url = os.environ.get("DATABASE_URL")
DATABASES = {"default": dj_database_url.parse(_url, conn_max_age=600, conn_health_checks=True)} if _url else {}
os.environ.setdefault("PGCONNECT_TIMEOUT", "10")
REDIS_URL = os.environ.get("REDIS_URL", "")
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en-gb"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "ninja",
    "telemetry",
    "telemetry.collectors",
    "gridcost.accounts",
    "gridcost.fleet",
    "gridcost.jobs",
    "gridcost.ledger",
    "gridcost.plant",
    "gridcost.analytics",
    "gridcost.policy",
    "gridcost.exchange",
    "gridcost.web",
    "gridcost.site",
    "scheduler",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "gridcost.web.middleware.PageMiddleware",
]
ROOT_URLCONF = "gridcost.site.urls"

# Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the checkout's templates/ as gridcost/web/templates/.
        "DIRS": [] if (_PACKAGE / "web" / "templates").exists() else [_PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "gridcost.web.context.layout",
            ],
            "builtins": ["gridcost.web.templatetags.figures", "gridcost.web.templatetags.parts"],
        },
    }
]
FORM_RENDERER = "gridcost.web.forms.Renderer"
CSRF_FAILURE_VIEW = "gridcost.web.failures.csrf_failure"
# Modules outside gridcost.web that add pages or routes.
WEB_EXTENSIONS = [
    "gridcost.demo.pages",
    "scheduler.pages.queue",
    "scheduler.pages.slices",
    "scheduler.pages.submit",
    "scheduler.pages.capacity",
    "scheduler.pages.logs",
    "scheduler.reports.routes",
    "scheduler.routes",
]
# Modules outside gridcost.exchange that add kinds of import.
IMPORT_EXTENSIONS = ["scheduler.kinds"]
# The function that checks the settings in a row of the pools table.
POOL_SETTINGS = "scheduler.backends.settings_read"
# The function that gives the worst case of each queued job, for the preview of a budget.
QUEUED_WORST_CASES = "scheduler.quotes.queued_worst_cases"
GOOGLE_CREDENTIALS = os.environ.get("GRIDCOST_GOOGLE_CREDENTIALS", "")
GOOGLE_ENDPOINT = os.environ.get("GRIDCOST_GOOGLE_ENDPOINT", "").rstrip("/") or "https://{service}.googleapis.com"
# The function that gives the number of epochs in a job's spec, for its cost to finish.
PLANNED_EPOCHS = "scheduler.selectors.planned_epochs"
# The function that sums up the jobs that wait, of one team or of all.
BACKLOG = "scheduler.backlog.backlog_of"
STATIC_URL = "/static/"
STATICFILES_DIRS = [("plotly", Path(find_spec("plotly").origin).parent / "package_data")]  # type: ignore[union-attr, arg-type]
STORAGES = {"staticfiles": {"BACKEND": "gridcost.site.static.VersionedStorage"}}
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 365 * 24 * 3600

# Who may reach us, and how

PUBLIC_URL = os.environ.get("GRIDCOST_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "gridcost_session", "gridcost_csrf"
CSRF_COOKIE_HTTPONLY = True
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]

OIDC_ISSUER = os.environ.get("GRIDCOST_OIDC_ISSUER", "").removesuffix("/.well-known/openid-configuration").rstrip("/")
OIDC_CLIENT_ID = os.environ.get("GRIDCOST_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = os.environ.get("GRIDCOST_OIDC_CLIENT_SECRET", "")
OIDC_SCOPES = (os.environ.get("GRIDCOST_OIDC_SCOPES") or "openid profile email").replace(",", " ").split()
OIDC_GROUPS_CLAIM = os.environ.get("GRIDCOST_OIDC_GROUPS_CLAIM") or "groups"
if OIDC_ISSUER:  # allauth adds a tenth to the time that each process takes to start.
    INSTALLED_APPS += ["allauth", "allauth.account", "allauth.socialaccount"]
    MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware"]
    ACCOUNT_USER_MODEL_EMAIL_FIELD = None

LOGGING = logs.configuration()
