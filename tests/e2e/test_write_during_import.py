"""On SQLite, writes wait for an import. Those that cannot wait any longer are told of it."""

from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.servers import wait_for

LINES = [{"action": "issue", "sku": "A", "quantity": 1}]
# An import that stays in its transaction until the file `finish` exists.
IMPORT = """
    import time
    from pathlib import Path
    from inventory import ledger
    from inventory.spreadsheets import files

    def stay(report):
        Path({folder!r}, "saving").touch()
        deadline = time.monotonic() + 120
        while not Path({folder!r}, "finish").exists() and time.monotonic() < deadline:
            time.sleep(0.05)

    files.apply_import(
        b"sku,name\\nB,b", files.Options(), ledger.Actor(None), reason="Import of big.csv",
        after_saving=stay,
    )
"""


def test_every_write_that_an_import_holds_up_is_told_its_name(make_product, tmp_path):
    product = make_product()
    server = product.serve(only=["web"])
    clerk = product.user("clerk", "Clerk")
    token, rest_token = product.token(clerk), product.token(clerk, audience="api")
    (tmp_path / "start.csv").write_text("sku,name,quantity\nA,a,10")
    product.run("import_inventory", tmp_path / "start.csv")

    def rest():
        headers = {"Authorization": f"Bearer {rest_token}"}
        url = f"{server.url}/api/v1/changes/"
        return httpx2.post(url, json={"lines": LINES}, headers=headers, timeout=60).text

    def mcp():
        call = {"name": "update_inventory", "arguments": {"lines": LINES}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        return httpx2.post(server.mcp_url, json=message, headers=headers, timeout=60).text

    def on_hand():
        found = server.call(token, "search_inventory", query="A")["structuredContent"]
        return found["results"][0]["on_hand"]

    on_hand()
    with ThreadPoolExecutor(12) as pool:
        importing = pool.submit(product.python, IMPORT.format(folder=str(tmp_path)))
        try:
            wait_for((tmp_path / "saving").exists, "the import")
            # More than the four that may wait, so that both kinds of refusal are seen.
            writes = [pool.submit(write) for write in (rest, mcp) * 5]
            assert on_hand() == 10
            answers = [write.result() for write in writes]
        finally:
            (tmp_path / "finish").touch()
        importing.result()

    assert [answer for answer in answers if "(Import of big.csv)" not in answer] == []
    assert "import" not in rest().lower()
    assert on_hand() == 9
