"""The fields of a sheet, and the headers that people give them."""

import re
import unicodedata
from collections.abc import Iterator

# For each field: the headers that surely mean it, then those that mean it if no other column does.
# "Price" and 単価 are in neither, since they are as often what an item sells for.
_HEADERS = {
    "sku": (
        "item code, item no, item number, item id, item sku, product code, product no,"
        " product number, product id, product sku, part no, part number, part code, stock code,"
        " article no, article number, sku code, variant sku, 商品コード, 商品cd, 商品番号, 商品id,"
        " 品番, 品目コード, 品目番号, 製品コード, 製品番号, 部品コード, 部品番号, skuコード",
        "code, コード, 型番, 管理番号",
    ),
    "name": (
        "item name, product name, part name, article name, 商品名, 商品名称, 品名, 品目名,"
        " 製品名, 部品名, 物品名",
        "item, product, title, 名称, 名前, 商品, 品目",
    ),
    "location": (
        "location code, storage location, stock location, bin location, bin, shelf, 保管場所,"
        " 保管場所コード, ロケーション, ロケーションコード, 棚番, 棚番号, 棚, 場所, 置き場",
        "location name, warehouse, warehouse code, 倉庫, 倉庫名, 倉庫コード",
    ),
    "quantity": (
        "qty, on hand, qty on hand, quantity on hand, on hand qty, on hand quantity, stock on hand,"
        " stock qty, stock quantity, stock level, qty in stock, quantity in stock, units in stock,"
        " current stock, counted, counted qty, counted quantity, 在庫数, 在庫数量, 在庫量, 数量,"
        " 現在庫, 現在庫数, 実在庫, 実在庫数, 棚卸数, 棚卸数量, 実棚数",
        "stock, in stock, count, 在庫, 個数",
    ),
    "lot": (
        "lot no, lot number, lot code, batch, batch no, batch number, ロット, ロット番号, ロットno",
        "",
    ),
    "expires_on": (
        "expiry, expiry date, expires, expiration, expiration date, exp date, best before,"
        " best before date, use by, use by date, 賞味期限, 消費期限, 使用期限, 有効期限",
        "exp, 期限",
    ),
    "unit": ("uom, unit of measure, 単位", ""),
    "pack_size": (
        "case size, case qty, pack qty, units per case, units per pack, 入数, 入り数",
        "",
    ),
    "barcode": (
        "barcodes, ean, ean13, ean code, upc, upc code, gtin, jan code, janコード, バーコード, jan,"
        " QRコード・バーコードの値",
        "",
    ),
    "aliases": (
        "alias, other names, 別名, 略称, フリガナ, ふりがな, よみがな, カナ, 商品名カナ",
        "",
    ),
    "category": (
        "product category, item category, カテゴリ, カテゴリー, 分類, 商品分類",
        "group, product type, 区分, 種別",
    ),
    "notes": ("note, remarks, remark, comment, comments, memo, 備考, メモ", "説明, 商品説明"),
    "supplier": ("supplier name, vendor, vendor name, 仕入先, 仕入れ先, 仕入先名, 発注先", ""),
    "unit_cost": (
        "cost price, purchase price, cost per unit, cost per item, buy price, 原価, 原単価,"
        " 仕入単価, 仕入れ単価, 仕入価格, 仕入原価, 仕入値, 仕入れ値",
        "cost",
    ),
    "reorder_point": ("reorder level, reorder at, 発注点", "min stock, minimum stock, 最低在庫数"),
    "reorder_quantity": ("reorder qty, 標準発注数, 補充数量", ""),
    "esa_url": ("esa, esa link, esaリンク", ""),
    "active": ("is active, enabled, 有効", ""),
    "exported_at": ("", ""),
    "packs": ("", ""),
    "lead_days": (
        "lead time, lead time days, リードタイム, リードタイム(日), リードタイム日数, 納期日数",
        "",
    ),
    "min_order": (
        "moq, minimum order, min order qty, minimum order qty, minimum order quantity, 最小発注数,"
        " 最低発注数, 最小発注数量, 最低発注数量",
        "",
    ),
    "location_parent": ("parent location, 上位の保管場所, 親保管場所, 親ロケーション", ""),
    "location_sellable": ("sellable location, 販売可能な保管場所", ""),
    "discontinued": ("is discontinued, 廃番, 廃盤, 廃番フラグ, 終売, 取扱終了", ""),
    "on_order": (
        "units on order, qty on order, quantity on order, 発注残, 発注残数, 入荷予定数",
        "",
    ),
    "currency": ("currency code, cost currency, 通貨", ""),
}
IMPORT_FIELDS = tuple(_HEADERS)
# The columns of an export. Add to the end only, since programs may read them by position.
FIELDS = tuple(name for name in _HEADERS if name not in ("discontinued", "on_order", "currency"))
LIST_FIELDS = ("barcode", "aliases")
NUMBER_FIELDS = (
    "quantity",
    "pack_size",
    "unit_cost",
    "reorder_point",
    "reorder_quantity",
    "min_order",
    "on_order",
)
FLAG_FIELDS = ("active", "discontinued", "location_sellable")

# Remarks in brackets that do not change what a header means. Others do: "Qty (cases)".
_HARMLESS_REMARK = re.compile(
    r"[(\[【](?:[$€£¥円]|usd|eur|gbp|jpy|pcs|units|個|税抜き?|必須|任意|required|optional"
    r"|[ymd/.\-]{6,})[)\]】]"
)

# Signs that change what a header means, as in "Stock ($)", "Qty +/-" and "Cost %".
_MONEY = re.compile(r"[$€£¥円]|\b(?:usd|eur|gbp|jpy)\b|税抜")
_COST = re.compile("cost|price|価|値")
_RELATIVE = re.compile(r"[%±]|\+ ?/? ?[-−]")


def header_key(header: object) -> str:
    """Case, width, spacing and punctuation do not matter in a header."""
    text = unicodedata.normalize("NFKC", str(header)[:200]).casefold().replace("#", "no")
    key = re.sub(r"[\W_]+", "", _HARMLESS_REMARK.sub("", text))
    if key and _RELATIVE.search(text):
        return key + "%"
    return key + "$" if key and _MONEY.search(text) and not _COST.search(text) else key


def _meanings() -> Iterator[tuple[str, tuple[str, int]]]:
    for field, lists in _HEADERS.items():
        # Beside "Counted", "Quantity" is the figure before the count: the user must choose.
        yield header_key(field), (field, int(field == "quantity"))
        for rank, headers in enumerate(lists, 1):
            yield from ((header_key(h), (field, rank)) for h in headers.split(",") if h)
    for header in ("description", "item description", "product description"):
        yield header_key(header), ("name", 3)


# Header key -> its field and rank. If several columns mean one field, the lowest rank is used.
MEANINGS = dict(_meanings())
