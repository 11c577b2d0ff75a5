import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="inventory-tests-", ignore_cleanup_errors=True)
os.environ["INVENTORY_DATA_DIR"] = _data_dir.name
os.environ["SECRET_KEY"] = "only-for-tests-" + "0123456789abcdef" * 3
os.environ["PUBLIC_URL"] = "http://localhost"
for _name in ("INVENTORY_DEMO", "EMAIL_URL", "WEBHOOK_ALLOWED_HOSTS"):
    os.environ.pop(_name, None)
os.environ["OTEL_SDK_DISABLED"] = "true"
# Runs that share a Redis keep apart.
os.environ["REDIS_PREFIX"] = _data_dir.name
# No token and a loopback address: a test reaches esa only through the stand-in that it starts.
os.environ["ESA_API_TOKEN"] = ""
os.environ["ESA_API_URL"] = "http://127.0.0.1:0"

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each test client would list every static file.
WHITENOISE_AUTOREFRESH = True

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that threads lock as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": f"{_data_dir.name}/test.sqlite3"}
