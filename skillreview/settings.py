import os
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.utils.csp import CSP
from tzlocal import get_localzone_name
lazy from environ import Env

from skillreview.home import data_folder, secret_key
from skillreview.messages import BadInput, say

_PACKAGE = Path(__file__).parent
# A wheel holds templates/, static/ and fixtures/ inside the package; a checkout, beside it.
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
DATA_FOLDER = data_folder()


def _address(name: str, *schemes: str) -> str:
    address = os.environ.get(name, "").strip()
    if address and not address.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise BadInput(say("%(name)s must start with %(scheme)s://.", name=name, scheme=schemes[0]))
    try:
        urlsplit(address).port  # noqa: B018 (reading it checks it)
    except ValueError:  # whose text would show the password
        raise BadInput(
            say(
                "%(name)s is not a valid address. Percent-encode any / # ? or @ in its password.",
                name=name,
            )
        ) from None
    return address


_DATABASE_URL = _address("DATABASE_URL", "postgresql", "postgres")
_BROKER_URL = _address("CELERY_BROKER_URL", "redis", "rediss")
PUBLIC_URL = _address("SKILLREVIEW_URL", "https", "http").rstrip("/")
IS_SHARED, HAS_BROKER = bool(_DATABASE_URL), bool(_BROKER_URL)
if (IS_SHARED and not find_spec("psycopg")) or (HAS_BROKER and not find_spec("redis")):
    raise BadInput(say("PostgreSQL and Redis need the extra: install skillreview[team]."))
_FETCH_SECONDS = os.environ.get("SKILLREVIEW_FETCH_SECONDS") or "60"
if not _FETCH_SECONDS.isdecimal():
    raise BadInput(say("SKILLREVIEW_FETCH_SECONDS must be a whole number."))
SECONDS_BETWEEN_FETCHES = int(_FETCH_SECONDS)

_OWN_KEY = secret_key()  # which also makes the data folder
SECRET_KEY = os.environ.get("SKILLREVIEW_SECRET_KEY") or _OWN_KEY
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = SECURE_SSL_REDIRECT
SECURE_HSTS_SECONDS = 180 * 24 * 60 * 60 * SECURE_SSL_REDIRECT
# Repository text is untrusted, so a page may load nothing inline and nothing from another site.
SECURE_CSP = {
    **{name: [CSP.NONE] for name in ("default-src", "base-uri", "frame-ancestors")},
    **{f"{kind}-src": [CSP.SELF] for kind in ("script", "style", "img", "connect")},
    "form-action": [CSP.SELF],
}
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "skillreview",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "skillreview.web.middleware.page_headers",
    "skillreview.web.middleware.api",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "skillreview.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "skillreview.web.filters",
                "skillreview.web.round_item",
            ],
        },
    }
]

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_FOLDER / "skillreview.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA mmap_size=268435456"
            ),
            # A deferred transaction that turns into a write fails at once, whatever the timeout.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
        },
    }
}
if _DATABASE_URL:
    DATABASES["default"] = Env.db_url_config(_DATABASE_URL, engine="skillreview.postgresql")
    DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5_000

LOGIN_URL = "sign-in"
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60  # how long a sign-in link works
# Cookies ignore ports, so two data folders on one machine need names of their own.
_INSTALLATION = sha256(PUBLIC_URL.encode() or bytes(DATA_FOLDER)).hexdigest()[:8]
SESSION_COOKIE_NAME = f"skillreview-session-{_INSTALLATION}"
SESSION_COOKIE_AGE = 90 * 24 * 60 * 60
CSRF_COOKIE_NAME = f"skillreview-csrf-{_INSTALLATION}"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "skillreview.web.errors.forged"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [_PACKAGE / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 24 * 60 * 60
try:
    TIME_ZONE = get_localzone_name() or "UTC"
except LookupError:  # TZ holds a rule, such as CST-8, and not a zone's name
    TIME_ZONE = "UTC"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600
WHITENOISE_ALLOW_ALL_ORIGINS = False

CELERY_BROKER_URL = _BROKER_URL or "memory://localhost/"
if HAS_BROKER:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "socket_keepalive": True,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_TASK_IGNORE_RESULT = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "dated"}},
    "formatters": {"dated": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        "waitress.queue": {"level": "ERROR"},
    },
}
