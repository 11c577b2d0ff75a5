"""The deployable project: settings, entry points and what it takes to run them.

Public: `config.settings`, `config.wsgi`, `config.asgi` and `config.celery`. The rest is private.
"""

import atexit
import gc

# At Python's default, collecting garbage takes a third of each start-up and finds next to none.
gc.set_threshold(50_000)
# The last collection, at exit, would only delay the end of a command.
atexit.register(gc.freeze)
