"""Signs hosts in: an OAuth 2.1 server on django-oauth-toolkit, and personal tokens."""
