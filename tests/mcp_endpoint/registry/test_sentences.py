"""What search reads from a request before it looks at any API."""

import pytest

from mcp_endpoint.registry.discovery.sentences import read_sentence


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Did anyone delete the lease?", "read"),
        ("Leases that end soon?", "read"),
        ("Could you please add a lease?", "create"),
        ("How do I remove a lease?", "delete"),
        ("I need a lease for the shop", "create"),
        ("Draft a lease", "create"),
        ("She paid the rent", "create"),
        ("The meter says 120", "create"),
        ("Extend the lease", "update"),
        ("Make this lease public", "update"),
        ("The rent should be 900", "update"),
        ("Take the garage off the lease", "delete"),
        ("We don't need the lease", "delete"),
        ("Terminate lease 5", "write"),
        ("the change log", None),
        ("leases of a tenant", None),
        ("", None),
    ],
)
def test_grammar_tells_what_is_wanted(text, intent):
    assert read_sentence(text).intent == intent


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("save https://example.com/delete/users", "save url"),
        ("find sales@example.com", "find email"),
        ("who has 192.0.2.7", "who has ip address"),
        ("add 80kg", "add 80 kg"),
    ],
)
def test_a_value_stands_for_its_kind(text, words):
    assert read_sentence(text).words == words.split()
