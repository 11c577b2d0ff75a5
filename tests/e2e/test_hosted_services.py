"""PostgreSQL and Redis as hosting companies offer them: behind PgBouncer, and over TLS."""

from tests.e2e.callers import together
from tests.e2e.own_services import PgBouncer, RedisOverTLS
from tests.e2e.warehouse import Warehouse, line

TIME_LIMIT = """
    from django.db import connection
    connection.close()
    connection.settings_dict["STATEMENT_TIMEOUT"] = 30
    with connection.cursor() as cursor:
        print({cursor.execute("SHOW statement_timeout").fetchone()[0] for _ in range(10)})
"""
ITERATE = """
    from inventory.models import Movement
    print(sum(1 for _ in Movement.objects.iterator(chunk_size=1)))
"""
CONNECT_TO_BROKER = """
    from config.celery import app
    try:
        app.connection().ensure_connection(max_retries=0)
        print("connected")
    except Exception as error:
        print(error)
"""


def test_stock_works_through_pgbouncer_in_transaction_mode(make_product):
    product = make_product(postgres=True)
    assert product.python(TIME_LIMIT) == "{'30s'}"
    with PgBouncer(product.env["DATABASE_URL"]) as pooler:
        product.env["DATABASE_URL"] = pooler.url
        warehouse = Warehouse(product)
        server = warehouse.serve()
        warehouse.stock(100, "BOLT")

        def issue(number, caller):
            via = "rest" if number % 2 else "mcp"
            return caller.change(via, f"out-{number}", [line("issue", "BOLT")]).kind

        assert together(warehouse.callers(8), issue) == ["ok"] * 8
        assert warehouse.caller().tool("search_inventory", query="bolt").kind == "ok"
        assert warehouse.item("BOLT")["on_hand"] == 92
        assert product.python(ITERATE) == "9"
        assert product.python(TIME_LIMIT) == "{'0'}", "A limit would reach its other clients."
        (product.folder / "counts.csv").write_text("sku,name,quantity\nNUT,Nut,5\n")
        product.run("import_inventory", product.folder / "counts.csv")
        product.run("export_inventory", product.folder / "export.csv")
        assert "NUT" in (product.folder / "export.csv").read_text()
        product.run("verify_ledger")
        server.stop()


def test_redis_over_tls_is_used_only_with_the_right_certificate(make_product):
    with RedisOverTLS() as redis:
        product = make_product(env={"REDIS_URL": redis.url})
        server = product.serve()
        server.wait_until_healthy()
        server.stop()

        unknown_authority = redis.url.partition("?")[0]
        wrong_name = redis.url.replace("localhost", "127.0.0.1")
        for product.env["REDIS_URL"] in (unknown_authority, wrong_name):
            assert "certificate verify failed" in product.python(CONNECT_TO_BROKER)
