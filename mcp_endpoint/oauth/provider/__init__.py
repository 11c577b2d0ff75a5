"""The rules that we give the toolkit and django-axes: clients, addresses, scopes and lock-outs."""
