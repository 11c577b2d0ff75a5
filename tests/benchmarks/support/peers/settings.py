import json
import os
from types import SimpleNamespace

# The product's settings cannot be imported here, since they need all of its dependencies.
ours = SimpleNamespace(**json.loads(os.environ["PRODUCT_SETTINGS"]))

SECRET_KEY = ours.SECRET_KEY
ALLOWED_HOSTS = ours.ALLOWED_HOSTS
DATABASES = ours.DATABASES
AUTHENTICATION_BACKENDS = ours.AUTHENTICATION_BACKENDS
MIDDLEWARE = [name for name in ours.MIDDLEWARE if name.startswith("django.")]
# Ours ends in sync-only middleware, which under ASGI saves two thread hops for each of the above.
MIDDLEWARE += [f"{__name__}.sync_only"]
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"]
ROOT_URLCONF = os.environ["PEER_URLCONF"]
# Left to itself, the SDK logs every request.
LOGGING = {
    "version": 1,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}


def sync_only(get_response):
    return lambda request: get_response(request)
