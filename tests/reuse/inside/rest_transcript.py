"""Prints how REST answers a run of requests, with every header and the number of queries."""

import base64
import json
import re

from accounts.models import Cook
from django.core import checks
from django.db import connection
from django.test.utils import CaptureQueriesContext, override_settings, setup_test_environment
from rest_framework.test import APIClient

RECIPES = "/api/recipes/"
TOAST = {"title": "Toast", "minutes": 3, "ingredients": [{"name": "Rye", "grams": 40}]}
transcript = []


def send(client, method, path, data=None, format="json", **headers):
    with CaptureQueriesContext(connection) as queries:
        options = {} if method == "get" else {"format": format}
        response = getattr(client, method)(path, data, headers=headers, **options)
    # Tokens are random, and a throttle counts down.
    varying = r"\b\w{64}\b|\b[0-9a-f]{40}\b|\d+ seconds"
    transcript.append(
        {
            "request": f"{method} {path}",
            "status": response.status_code,
            "headers": {k: v for k, v in response.items() if k not in ("Retry-After", "Expires")},
            "body": re.sub(varying, "…", response.content.decode()),
            # Signing in at a page is the one thing that does more: it counts towards a lock-out.
            "queries": None if "login" in path else len(queries),
        }
    )
    return response


def basic(password):
    return f"Basic {base64.b64encode(f'ann@example.com:{password}'.encode()).decode()}"


def converse():
    Cook.objects.create_user("ann@example.com", "secret")
    credentials = {"username": "ann@example.com", "password": "secret"}
    program, browser = APIClient(), APIClient()
    send(program, "get", RECIPES)
    send(program, "get", RECIPES, Authorization="Bearer unknown")
    for password in [*["wrong"] * 7, "secret"]:
        send(program, "get", RECIPES, Authorization=basic(password))
    token = send(program, "post", "/api-token/", credentials).json()["token"]
    program.credentials(HTTP_AUTHORIZATION=f"Token {token}")
    for data in TOAST, TOAST, {}:
        send(program, "post", RECIPES, data)
    for path in "1/", "1.json", "1/card/", "9/", "quick/", "?course=main", "?course=brunch":
        send(program, "get", RECIPES + path)
    send(program, "post", f"{RECIPES}1/publish/")
    send(program, "patch", f"{RECIPES}1/", {"minutes": 4})
    send(program, "delete", f"{RECIPES}2/")
    send(program, "options", RECIPES, Origin="https://app.example")
    send(browser, "get", "/admin/")
    send(browser, "post", "/api-auth/login/", credentials, "multipart")
    for path in "/api/", RECIPES:
        send(browser, "get", path, Accept="text/html")
    for _ in range(30):
        send(program, "get", RECIPES)


setup_test_environment()
connection.creation.create_test_db(verbosity=0)
# With the endpoint installed, this inspects every view.
checks.run_checks()
with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
    converse()
print(json.dumps(transcript))
