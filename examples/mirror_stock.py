"""Keep a copy of every item's stock in a JSON file, from the event feed.

    INVENTORY_TOKEN=$(inventory-mcp api_token USER) python mirror_stock.py URL stock.json

It can be stopped at any moment: the file has the cursor that goes with its figures.
"""

import json
import os
import sys
import time
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

Copy = dict[str, Any]


def get(server: str, route: str, **query: Any) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['INVENTORY_TOKEN']}"}
    request = Request(f"{server}/api/v1/{route}/?{urlencode(query)}", headers=headers)
    with urlopen(request, timeout=60) as response:
        return json.load(response)


def figures(row: dict[str, Any]) -> dict[str, Any]:
    return {"on_hand": row["on_hand"], "available": row["available"]}


def read_everything(server: str) -> Copy:
    # The cursor comes first, so that whatever changes during the reading is in the feed.
    cursor = get(server, "events", after="now")["next_cursor"]
    stock: dict[str, Any] = {}
    page: Any = {"next_cursor": ""}
    while "next_cursor" in page:
        page = get(server, "items", page_size=1000, cursor=page["next_cursor"])
        stock |= {item["sku"]: figures(item) for item in page["results"]}
    return {"cursor": cursor, "stock": stock}


def apply(event: dict[str, Any], stock: dict[str, Any]) -> None:
    for row in event["data"]["items"]:
        if event["type"] == "stock.changed":
            stock[row["sku"]] = figures(row)
        elif row["action"] == "created":
            stock.setdefault(row["sku"], {"on_hand": 0, "available": 0})
        elif row["action"] == "deleted":
            stock.pop(row["sku"], None)
        elif "previous_sku" in row:
            stock.pop(row["previous_sku"], None)


def save(copy: Copy, file: Path) -> None:
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(copy))
    draft.replace(file)


def follow(server: str, file: Path) -> None:
    if not file.exists():
        save(read_everything(server), file)
    copy = json.loads(file.read_text())
    while True:
        types = "stock.changed,item.changed"
        page = get(server, "events", after=copy["cursor"], types=types, limit=1000)
        for event in page["results"]:
            apply(event, copy["stock"])
        if page["next_cursor"] != copy["cursor"]:
            copy["cursor"] = page["next_cursor"]
            save(copy, file)
        if not page["has_more"]:
            time.sleep(0.5)


def main(server: str, file: Path) -> None:
    while True:
        try:
            follow(server, file)
        except (OSError, HTTPException) as error:
            status = error.code if isinstance(error, HTTPError) else 503
            if status == 410:  # The cursor is too old.
                file.unlink()
            elif status < 500 and status != 429:
                raise
            print(f"Trying again after: {error}", file=sys.stderr)
            time.sleep(1)


if __name__ == "__main__":
    main(sys.argv[1].rstrip("/"), Path(sys.argv[2]))
