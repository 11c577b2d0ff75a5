"""The deployable project: settings, entry points and what it takes to run them."""
