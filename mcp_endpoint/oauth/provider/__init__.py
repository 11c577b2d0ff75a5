"""The rules that we give the toolkit and django-axes: clients, scopes, tokens and lock-outs."""
