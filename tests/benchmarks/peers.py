"""`search_inventory` against the other Django MCP packages, and against our own REST call.

    DATABASE_URL=postgres://user@host/postgres python -m tests.benchmarks.peers [--keep FOLDER]

Needs Linux, a PostgreSQL server on which it may make a database, and pip: each peer is installed
into an environment of its own.
"""

import json
import statistics
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace

from tqdm import trange

from tests.benchmarks.support import cli, kept
from tests.benchmarks.support.load import NEWEST_PROTOCOL, PROTOCOL, Failed, Target
from tests.benchmarks.support.peers.running import PEERS, serving

ITEMS = 10_000
OURS, REST = "This project, `/mcp`", "This project, REST"
NEWEST = f"{OURS} in {NEWEST_PROTOCOL}"
_PREPARE = """
    import json, random, secrets
    from datetime import timedelta
    from django.contrib.auth.models import User
    from django.utils import timezone
    from oauth2_provider.models import AccessToken
    from mcp_endpoint.oauth.tokens import issue_token
    from tests.benchmarks.support.catalogue import queries

    def tokens(user):
        stock, tomorrow = secrets.token_urlsafe(32), timezone.now() + timedelta(days=1)
        AccessToken.objects.create(user=user, token=stock, scope="inventory:read", expires=tomorrow)
        ours = [issue_token(user, audience=audience, days=1) for audience in ("mcp", "api")]
        return [*ours, stock]

    users = [User.objects.get_or_create(username=name)[0] for name in ({user!r}, "outsider")]
    rng = random.Random(0)
    mix = [query for _ in range({calls}) for query in queries({items}, rng).values()]
    print(json.dumps([*map(tokens, users), mix[:{calls}]]))
"""
_AUDITED = """
    from mcp_endpoint.models import AuditEntry
    print(AuditEntry.objects.filter(name="search_inventory", outcome="ok").count())
"""


def main():
    parser = cli.parser(__doc__, rounds=7)
    parser.add_argument("--calls", type=cli.positive, default=700, help="in a round")
    parser.add_argument("--clients", type=cli.positive, default=4, help="calling at once")
    parser.add_argument("--asgi", action="store_true", help="serve everything by ASGI, not WSGI")
    options = parser.parse_args()
    if not cli.postgres():
        parser.error("Set DATABASE_URL to a PostgreSQL server on which it may make a database.")

    with kept.folder(options.keep) as keep, ExitStack() as stack:
        product = stack.enter_context(kept.catalogue(keep, ITEMS, cli.postgres()))
        code = _PREPARE.format(user=kept.USER, calls=options.calls, items=ITEMS)
        tokens, outsiders, queries = json.loads(product.python(code))
        server = product.serve(only=["web"], asgi=options.asgi, env={"MCP_RATE_LIMIT": "9999999/m"})
        addresses = dict.fromkeys([OURS, REST], (server.port, server.process.pid))
        for name in PEERS:
            addresses[name] = stack.enter_context(serving(name, keep, product, asgi=options.asgi))
        targets = {}
        for name, address in addresses.items():
            kind = {OURS: 0, REST: 1}.get(name, 2)
            targets[name] = Target(*address, tokens[kind], rest=name == REST)
            check_refuses(name, targets[name], ["no-such-token", outsiders[kind]])
        targets[NEWEST] = replace(targets[OURS], protocol=NEWEST_PROTOCOL)

        audited = int(product.python(_AUDITED))
        rates, cpu = measure(targets, queries, options)
        server.stop()
        audited = int(product.python(_AUDITED)) - audited
    show(rates, cpu, options)
    assert audited == 2 * (options.rounds + 1) * options.calls, f"{audited} were audited."


def check_refuses(name, target, bad_tokens):
    for token in bad_tokens:
        try:
            replace(target, token=token).skus(["bolt"])
        except Failed as failure:
            assert failure.args[0] < 500, failure
        else:
            raise AssertionError(f"{name} answered a caller that it should refuse.")


def measure(targets, queries, options):
    """Calls a second and CPU a call, for each round. Round 0 only warms up."""
    rates, cpu, expected = defaultdict(list), defaultdict(list), None
    names = list(targets)
    for number in trange(options.rounds + 1, desc="Rounds", disable=None):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            found, rate, milliseconds = targets[name].load(queries, options.clients)
            expected = expected or found
            assert found == expected, f"{name} found other items."
            if number:
                rates[name].append(rate)
                cpu[name].append(milliseconds)
    return rates, cpu


def show(rates, cpu, options):
    def ours_against(figures, name, own=OURS):
        pairs = zip(figures[own], figures[name], strict=True)
        return f"{statistics.median(ours / theirs for ours, theirs in pairs):.2f}×"

    rows = [
        [
            f"{name} {PEERS[name][0]}" if name in PEERS else name,
            cli.spread(rates[name], 0),
            ours_against(rates, name) if name != OURS else "",
            cli.spread(cpu[name], 2),
            ours_against(cpu, name) if name != OURS else "",
        ]
        for name in (OURS, *PEERS, REST, NEWEST)
    ]
    header = ["Search through", "Calls a second", "Our rate against it", "CPU a call, ms"]
    cli.print_table([*header, "Our CPU against it"], rows)
    print(f"\nOur CPU in {NEWEST_PROTOCOL} against REST: {ours_against(cpu, REST, NEWEST)}")
    cli.print_method(f"""
        one granian {"ASGI" if options.asgi else "WSGI"} process each, on one PostgreSQL database of
        {ITEMS:,} items, with the same pool and search function. {options.clients} clients on the
        same machine send {options.calls:,} mixed searches a round, in protocol {PROTOCOL}, to each
        server in turn; every answer must name the same items, in `structuredContent`. Figures are
        medians (lowest–highest) of {options.rounds} rounds after one to warm up, and ratios are
        medians of each round's. CPU is the web server's, without PostgreSQL's. Ours is `serve` as
        shipped: its one-statement token check, permissions, request log, audit log, and the rate
        limit (counted in SQLite) set out of reach. Peers have django-oauth-toolkit's stock token
        check, our permission backend and Django's own middleware, and no sessions, log or rate
        limit; the two on the SDK validate their output, as they do by default.
    """)


if __name__ == "__main__":
    main()
