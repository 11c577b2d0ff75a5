"""A made-up catalogue of any size, in English and Japanese, with as many movements as items.

Rows go straight into the tables, because the ledger would take hours over a million; the triggers
run as usual, and `verify_ledger` passes. The same size always gives the same catalogue.
"""

import random
from collections import defaultdict
from datetime import timedelta
from itertools import cycle, product

from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone
from tqdm import tqdm

from inventory.ledger.storage.totals import store_expiry
from inventory.models import (
    Alias,
    Balance,
    Barcode,
    Change,
    Item,
    Location,
    Movement,
    day_of,
    lookup_key,
)
from inventory.search import search_text

SITES, AISLES, BINS = 10, 300, 9690  # 10,000 locations, three levels deep.
_BATCH = 1000
_ONE = 10_000  # A stored quantity of 1.
_MODELS = (Item, Barcode, Alias, Change, Movement, Balance)


def _words(text):
    return text.split()


NOUNS = _words(
    "bolt washer screw bracket hinge cable adapter gasket valve bearing clamp filter glove tape"
    " brush drill switch sensor hose nozzle spring pulley caster label carton bottle lamp fuse"
)
MATERIALS = _words("steel brass nylon copper rubber zinc aluminium ceramic vinyl oak carbon felt")
STYLES = _words("hex flat round heavy compact flanged coated sealed threaded folding slim outdoor")
SIZES = _words("M4 M6 M8 M12 10mm 25mm 40mm 1/2in 3/4in 2m 5m 500ml 1L 12V 24V XL #8 A4")
JAPANESE_NOUNS = {
    "軍手": "ぐんて",
    "電池": "でんち",
    "封筒": "ふうとう",
    "洗剤": "せんざい",
    "塗料": "とりょう",
    "台車": "だいしゃ",
    "緑茶": "りょくちゃ",
    "金具": "かなぐ",
    "ケーブル": "",
    "ﾎﾞﾙﾄ": "",
    "テープ": "",
    "フィルター": "",
}
JAPANESE_STYLES = _words("業務用 耐熱 防水 強力 小型 徳用 抗菌 透明 ステンレス 国産 薄型 屋外用")
# Each is in three items whatever the size, far apart.
RARE_WORDS = _words("sextant metronome harpoon lanternfish gramophone trellis stencilled bellows")
RARE_JAPANESE = _words("風鈴 硯箱 算盤 提灯 金槌 電卓")
ABSENT_WORDS = [*_words("zeppelin boltwasher steelyard 4999999999990 HW-X99999 火鉢"), "hex sextet"]
_CATEGORIES = {"HW": "Hardware", "EL": "Electrical", "PK": "梱包", "CL": "清掃", "TL": "Tools"}
_SYLLABLES = _words("ka mor vin tel sa ro dex li nor ba quin fu ter al")
_BRANDS = ["".join(parts).title() for parts in product(_SYLLABLES, repeat=3)]


def sku(number):
    """Of item 1, 2, and so on. Scattered, so that part of one is as selective at any size."""
    return f"{list(_CATEGORIES)[number % 5]}-{number * 7_654_321 % 10**7:07}"


def barcode(number):
    digits = f"49{number * 2_654_435_761 % 10**10:010}"
    return digits + str(-sum(int(d) * (1, 3)[i % 2] for i, d in enumerate(digits)) % 10)


def location_code(number):
    return f"{'ABCDE'[number % 5]}-{number // 5 + 1}"


def queries(size, rng):
    """One query of each kind, by the name of the kind."""
    return {
        "exact SKU": sku(rng.randint(1, size)),
        "part of a SKU": sku(rng.randint(1, size))[rng.randint(1, 5) :][: rng.randint(4, 7)],
        "barcode": barcode(rng.randint(1, size)),
        "common word": rng.choice(NOUNS + MATERIALS),
        "rare word": rng.choice(RARE_WORDS),
        "two-character Japanese": rng.choice([*list(JAPANESE_NOUNS)[:8], *RARE_JAPANESE]),
        "no match": rng.choice(ABSENT_WORDS),
    }


def build(size):
    """Fill an empty, migrated database. A `size` that divides by 20 gives as many movements."""
    rng = random.Random(size)
    rare = RARE_WORDS + RARE_JAPANESE
    planted = dict(zip(rng.sample(range(1, size + 1), 3 * len(rare)), rare * 3, strict=True))
    sites = _add_locations([f"SITE-{n + 1}" for n in range(SITES)], [None])
    aisles = _add_locations([f"AISLE-{n + 1}" for n in range(AISLES)], sites)
    places = _add_locations(map(location_code, range(BINS)), aisles)
    start = timezone.now() - timedelta(days=365)
    title = f"Building {size:,} items on {connection.display_name}"
    for first in tqdm(range(1, size + 1, _BATCH), title, unit=" batches", disable=None):
        rows = defaultdict(list)
        numbers = range(first, min(first + _BATCH, size + 1))
        for number in numbers:
            if number % 10 == 1:
                moment = start + timedelta(days=364) * (number / size)
                at = connection.ops.adapt_datetimefield_value(moment)
                change = {
                    "id": number // 10 + 1,
                    "at": at,
                    "occurred_on": day_of(moment),
                    "via": "rest",
                }
                rows[Change].append(change | {"client": "", "reason": "", "reference": ""})
            on_hand = _add_stock(rows, rng, number, rng.choice(places).pk, change)
            _add_item(rows, rng, number, on_hand, planted.get(number, ""))
        with transaction.atomic():
            for model in _MODELS:
                _insert(model, rows[model])
    store_expiry()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [Item, Change]):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            # As autovacuum would have, in a catalogue that took years to grow.
            cursor.execute("VACUUM ANALYZE")


def _add_locations(codes, parents):
    pairs = zip(codes, cycle(parents))
    return Location.objects.bulk_create(Location(code=c, parent=p).derive() for c, p in pairs)


def _add_item(rows, rng, number, on_hand, rare_word):
    brand = _BRANDS[int(len(_BRANDS) * rng.random() ** 3)]
    if rng.random() < 0.35:
        noun, alias = rng.choice(list(JAPANESE_NOUNS.items()))
        parts = [brand, rng.choice(JAPANESE_STYLES) + noun]
    else:
        alias, parts = "", [brand, *map(rng.choice, (STYLES, MATERIALS, NOUNS))]
    name = " ".join([*parts, rng.choice(SIZES), rare_word]).strip()
    code, jan = sku(number), barcode(number)
    rows[Item].append(
        {
            "id": number,
            "sku": code,
            "name": name,
            "category": _CATEGORIES[code[:2]],
            "supplier": f"{rng.choice(_BRANDS[::14])} Trading",
            "unit": "pcs",
            "notes": "",
            "esa_url": "",
            "active": rng.random() > 0.02,
            "unit_cost": rng.randint(10, 50_000) * 100,
            "reorder_point": rng.choice([None, 5 * _ONE, 20 * _ONE]),
            "reorder_quantity": rng.choice([None, 50 * _ONE]),
            "sku_key": lookup_key(code),
            "name_key": lookup_key(name),
            "search_text": search_text([name, code, alias, jan]),
            "on_hand": on_hand,
            "sellable": on_hand,
            "reserved": 0,
            "on_order": 0,
        }
    )
    rows[Barcode].append({"item_id": number, "text": jan, "key": jan})
    if alias:
        rows[Alias].append({"item_id": number, "text": alias, "key": lookup_key(alias)})


def _add_stock(rows, rng, number, location_id, change):
    """Of 20 items, 3 were never stocked and 3 have also been issued. Returns what is on hand."""
    if number % 20 < 3:
        return 0
    received = rng.randint(2, 500)
    steps = [("receive", received)]
    if number % 20 < 6:
        steps.append(("issue", -rng.randint(1, received)))
    lot, expires_on, held = None, None, 0
    if number % 20 == 19:
        lot = f"l{rng.randint(1, 999)}"
        expires_on = str(timezone.localdate() + timedelta(rng.randint(-10, 700)))
    where = {"item_id": number, "location_id": location_id, "lot": (lot or "").upper()}
    for action, quantity in steps:
        held += quantity * _ONE
        movement = {"action": action, "quantity": quantity * _ONE, "after": held, "lot_key": lot}
        origin = {"change_id": change["id"], "at": change["at"], "hold_quantity": 0}
        rows[Movement].append(where | movement | origin | {"occurred_on": change["occurred_on"]})
    balance = {"quantity": held, "expires_on": expires_on, "moved_at": change["at"]}
    rows[Balance].append(where | balance)
    return held


def _insert(model, rows):
    if not rows:
        return
    table = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, rows[0]))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(list(row.values()))
        else:
            marks = ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))
            values = [value for row in rows for value in row.values()]
            cursor.execute(f"INSERT INTO {table} VALUES {marks}", values)
