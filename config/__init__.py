"""The deployable project: settings, entry points and what it takes to run them.

Public: `config.settings`, `config.wsgi`, `config.asgi` and `config.celery`. The rest is private.
"""
