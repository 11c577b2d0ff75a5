"""The triggers that keep the running totals, in the transaction of the write itself.

SQLite has one writer, which adds straight to `inventory_total`. On PostgreSQL writers would queue
on those rows, so each appends to `inventory_total_change`; readers add up both tables, and `fold`
moves the changes over. A fold is skipped while another runs, so it cannot cause a deadlock.
"""

from typing import Any

from django.db import connection, connections

from inventory.derived import install
from inventory.summary.measures import TERMS

_KEY = "measure, subject, exponent"
_COLUMNS = "measure, subject, exponent, amount"
_ADD = f"ON CONFLICT ({_KEY}) DO UPDATE SET amount = inventory_total.amount + excluded.amount"
_ROWS = {"insert": {"new": ""}, "update": {"new": "", "old": "-"}, "delete": {"old": "-"}}
LARGEST_LOCATIONS = 5
# Reads the first rows of an index, however many locations there are.
_LARGEST = """SELECT subject, amount FROM inventory_total WHERE measure = 'location'
    ORDER BY amount DESC, CAST(subject AS bigint) LIMIT {most}"""
_FOLD_EVERY = 500  # Changes, so that reading stays quick with no worker running.


def install_totals(using: str, **kwargs: Any) -> None:
    """Receives `post_migrate`."""
    triggers = _sqlite() if connections[using].vendor == "sqlite" else _postgresql()
    fill = [
        f"""INSERT INTO inventory_total ({_COLUMNS})
        SELECT '{term.measure}', {term.subject} AS subject, {term.exponent}, sum({term.amount})
        FROM {table} GROUP BY 2""".replace("@", table)
        for table, terms in TERMS.items()
        for term in terms
    ]
    tables = [
        "DROP VIEW IF EXISTS inventory_total_largest",
        "DROP VIEW IF EXISTS inventory_total_now",
        "DROP TABLE IF EXISTS inventory_total",
        f"""CREATE TABLE inventory_total (
            measure text, subject text, exponent integer, amount numeric,
            PRIMARY KEY ({_KEY}))""",
        """CREATE INDEX inventory_total_location ON inventory_total
            (measure, amount DESC, CAST(subject AS bigint)) WHERE measure = 'location'""",
    ]
    install(connections[using], "totals", [*tables, *triggers, *fill])


def fold() -> None:
    """Merge the changes since the last fold into the totals. No figure changes."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT inventory_total_fold()")


def _sqlite() -> list[str]:
    statements = [
        f"CREATE VIEW inventory_total_now AS SELECT {_COLUMNS} FROM inventory_total",
        f"CREATE VIEW inventory_total_largest AS {_LARGEST.format(most=LARGEST_LOCATIONS)}",
    ]
    for table, terms in TERMS.items():
        for event, rows in _ROWS.items():
            changes = " UNION ALL ".join(
                f"SELECT {term.values(*row)} AS amount" for row in rows.items() for term in terms
            )
            statements += [
                f"DROP TRIGGER IF EXISTS {table}_total_{event}",
                f"""CREATE TRIGGER {table}_total_{event} AFTER {event} ON {table} BEGIN
                    INSERT INTO inventory_total ({_COLUMNS})
                    SELECT * FROM ({changes}) WHERE amount <> 0 {_ADD};
                END""",
            ]
    return statements


def _postgresql() -> list[str]:
    # As the owner, so that a role that may move stock needs no right to write the totals.
    plpgsql = "LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET jit = off"
    # Any location with unfolded changes may have risen into the largest, or fallen out of them.
    unfolded = "FROM inventory_total_change WHERE measure = 'location'"
    folded = _LARGEST.format(most=f"{LARGEST_LOCATIONS} + (SELECT count(*) {unfolded})")
    statements = [
        "DROP TABLE IF EXISTS inventory_total_change CASCADE",
        "CREATE TABLE inventory_total_change (LIKE inventory_total, id bigserial)",
        f"""CREATE VIEW inventory_total_now AS SELECT {_COLUMNS} FROM inventory_total
            UNION ALL SELECT {_COLUMNS} FROM inventory_total_change""",
        f"""CREATE VIEW inventory_total_largest AS
            SELECT subject, sum(amount) AS amount FROM inventory_total_now
            WHERE measure = 'location' AND subject = ANY (ARRAY(
                SELECT subject FROM ({folded}) AS folded UNION SELECT subject {unfolded}))
            GROUP BY subject""",
        f"""CREATE OR REPLACE FUNCTION inventory_total_fold() RETURNS void {plpgsql} AS $$ BEGIN
            IF pg_try_advisory_xact_lock('inventory_total'::regclass::bigint) THEN
                WITH moved AS (DELETE FROM inventory_total_change RETURNING *)
                INSERT INTO inventory_total ({_COLUMNS})
                SELECT measure, subject, exponent, sum(amount) FROM moved
                GROUP BY {_KEY} {_ADD};
            END IF;
        END $$""",
    ]
    for table, terms in TERMS.items():
        values = ", ".join(f"({term.values('changed')})" for term in terms)
        for event, rows in _ROWS.items():
            name = f"{table}_total_{event}"
            changed = " UNION ALL ".join(
                f"SELECT {sign}1 AS sign, * FROM {row}_rows" for row, sign in rows.items()
            )
            tables = " ".join(f"{row} TABLE AS {row}_rows" for row in rows)
            statements += [
                f"DROP FUNCTION IF EXISTS {name} CASCADE",
                f"""CREATE FUNCTION {name}() RETURNS trigger {plpgsql} AS $$
                DECLARE
                    due boolean;
                BEGIN
                    WITH added AS (
                        INSERT INTO inventory_total_change ({_COLUMNS})
                        SELECT term.measure, term.subject, term.exponent, sum(sign * amount)
                        FROM ({changed}) AS changed, LATERAL (VALUES {values}) AS term ({_COLUMNS})
                        WHERE amount <> 0 GROUP BY 1, 2, 3 HAVING sum(sign * amount) <> 0
                        RETURNING id
                    ) SELECT bool_or(id % {_FOLD_EVERY} = 0) INTO due FROM added;
                    IF due THEN
                        PERFORM inventory_total_fold();
                    END IF;
                    RETURN NULL;
                END $$""",
                f"""CREATE TRIGGER {name} AFTER {event} ON {table}
                    REFERENCING {tables} EXECUTE FUNCTION {name}()""",
            ]
    # Items cannot be truncated without their balances, which refer to them.
    return [
        *statements,
        "DROP FUNCTION IF EXISTS inventory_total_truncate CASCADE",
        f"""CREATE FUNCTION inventory_total_truncate() RETURNS trigger {plpgsql} AS $$ BEGIN
            TRUNCATE inventory_total, inventory_total_change;
            RETURN NULL;
        END $$""",
        """CREATE TRIGGER inventory_item_total_truncate AFTER TRUNCATE ON inventory_item
            EXECUTE FUNCTION inventory_total_truncate()""",
    ]
