"""How much work the database does for a call. Unlike time, it is the same in every run."""

from django.db import connection


def sqlite_steps(open_page):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 100)
    try:
        open_page()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(steps)


def postgresql_rows(open_page):
    def read_so_far():
        cursor.execute(
            "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
            " WHERE relname IN ('inventory_item', 'inventory_movement')"
        )
        return int(cursor.fetchone()[0])

    with connection.cursor() as cursor:
        before = read_so_far()
        open_page()
        return read_so_far() - before
