import pytest
from django.contrib.auth.models import Group, User
from django.db import connection
from django.test.utils import setup_databases, teardown_databases

from tests import migrated


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_modify_db_settings, django_db_blocker):
    """Starts from a copy of a migrated database."""
    test = connection.settings_dict["TEST"]
    is_sqlite = connection.vendor == "sqlite"
    if is_sqlite:
        migrated.copy_sqlite(test["NAME"])
    else:
        test["TEMPLATE"] = migrated.postgresql_template()
    with django_db_blocker.unblock():
        databases = setup_databases(0, False, keepdb=is_sqlite, serialized_aliases=())
        if not is_sqlite:
            _stop_autovacuum()
    yield
    with django_db_blocker.unblock():
        teardown_databases(databases, 0)


def _stop_autovacuum():
    """It cannot see a test's uncommitted rows, and would report at random that tables are empty."""
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f'ALTER TABLE "{table}" SET (autovacuum_enabled = false)')


@pytest.fixture(autouse=True)
def endpoint_options(settings):
    """Call it to change MCP_ENDPOINT for one test.

    Audit rows are written at once, and no test inherits another's count of calls.
    """

    def change(**options):
        settings.MCP_ENDPOINT = {**settings.MCP_ENDPOINT, **options}

    change(AUDIT_FLUSH_SECONDS=0, RATE_LIMIT=None)
    return change


@pytest.fixture
def large_ids(db):
    """For tests that look for a figure in any text. Ask for it before making rows.

    PostgreSQL's ids go on from earlier tests, so one could equal that figure.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT sequencename FROM pg_sequences WHERE sequencename ~ '^inventory_'"
            )
            # Unlike setval(), this is rolled back with the test.
            for (name,) in cursor.fetchall():
                cursor.execute(f'ALTER SEQUENCE "{name}" RESTART WITH 1000000')


def _member(name, group):
    user = User.objects.create_user(name, password=f"{name}-password", is_staff=True)
    user.groups.add(Group.objects.get(name=group))
    return user


@pytest.fixture
def viewer(db):
    return _member("viewer", "Viewer")


@pytest.fixture
def clerk(db):
    return _member("clerk", "Clerk")


@pytest.fixture
def manager(db):
    return _member("manager", "Manager")


@pytest.fixture
def outsider(db):
    """Can sign in, and has no permission."""
    return User.objects.create_user("outsider", password="outsider-password")
