"""The REST views of esa. Their routes are public and their modules are not."""
