"""The index on PostgreSQL: GIN over the grams of each item. It needs no extension or locale.

GIN cannot stop after one page of a common word. So each gram is prefixed with the item's window, a
range of ids, and a search walks the windows in order until its page is full.

The text is copied to a table of its own, so that a stock write to an item never touches the index.
"""

from typing import Any

from inventory.search.grams import GRAM, query_grams

# A rare word costs one index scan for each window, and a common one all its matches in the window
# that fills the page. So windows are wide, and the first is cut short.
_WINDOW = 131072
_CUT = _WINDOW - 16384

SCHEMA = [
    "DROP TABLE IF EXISTS inventory_search",
    """DROP FUNCTION IF EXISTS
        inventory_search_grams, inventory_search_follow, inventory_search_matches CASCADE""",
    f"""CREATE FUNCTION inventory_search_grams(id bigint, words text) RETURNS tsvector
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
    DECLARE
        prefix text := (id + {_CUT}) / {_WINDOW} || ' ';
    BEGIN
        RETURN array_to_tsvector(ARRAY(
            SELECT prefix || substr(word, generate_series(1, length(word)), {GRAM})
            FROM unnest(string_to_array(words, ' ')) AS word));
    END $$""",
    "CREATE TABLE inventory_search (id bigint PRIMARY KEY, words text NOT NULL)",
    # As the owner: only the owner may merge the index's pending list, which every search would
    # otherwise read once for each window.
    """CREATE FUNCTION inventory_search_follow() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    BEGIN
        CASE TG_OP
        WHEN 'INSERT' THEN
            INSERT INTO inventory_search SELECT id, search_text FROM new_rows;
            PERFORM gin_clean_pending_list('inventory_search_index');
        WHEN 'UPDATE' THEN
            UPDATE inventory_search SET words = NEW.search_text WHERE id = NEW.id;
            PERFORM gin_clean_pending_list('inventory_search_index');
        WHEN 'DELETE' THEN
            DELETE FROM inventory_search WHERE id = OLD.id;
        ELSE
            TRUNCATE inventory_search;
        END CASE;
        RETURN NULL;
    END $$""",
    """CREATE TRIGGER inventory_search_insert AFTER INSERT ON inventory_item
        REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION inventory_search_follow()""",
    """CREATE TRIGGER inventory_search_update AFTER UPDATE OF search_text ON inventory_item
        FOR EACH ROW WHEN (NEW.search_text <> OLD.search_text)
        EXECUTE FUNCTION inventory_search_follow()""",
    """CREATE TRIGGER inventory_search_delete AFTER DELETE ON inventory_item
        FOR EACH ROW EXECUTE FUNCTION inventory_search_follow()""",
    """CREATE TRIGGER inventory_search_truncate AFTER TRUNCATE ON inventory_item
        EXECUTE FUNCTION inventory_search_follow()""",
    "INSERT INTO inventory_search SELECT id, search_text FROM inventory_item ORDER BY id",
    """CREATE INDEX inventory_search_index ON inventory_search
        USING gin (inventory_search_grams(id, words))""",
    # The settings pin the one plan that is right for every word, whatever the statistics say.
    # `id + 0` keeps the primary key from looking like another way.
    rf"""CREATE FUNCTION inventory_search_matches(
        grams text[], patterns text[], after bigint, wanted bigint) RETURNS SETOF bigint
    LANGUAGE plpgsql STABLE ROWS 10
    SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan
    SET max_parallel_workers_per_gather = 0 AS $$
    DECLARE
        template text;
        query tsquery;
        ids bigint[];
        here bigint;
    BEGIN
        SELECT string_agg(
            E'''\n ' || replace(replace(substr(gram, 1, {GRAM}), E'\\', E'\\\\'), '''', '''''')
            || CASE WHEN length(gram) < {GRAM} THEN ''':*' ELSE '''' END, ' & ')
        INTO template FROM unnest(grams) AS gram;
        LOOP
            SELECT (min(id) + {_CUT}) / {_WINDOW} INTO here FROM inventory_search WHERE id > after;
            EXIT WHEN here IS NULL OR wanted <= 0;
            query := replace(template, E'\n', here::text)::tsquery;
            ids := ARRAY(
                SELECT id + 0 FROM inventory_search
                WHERE inventory_search_grams(id, words) @@ query
                    AND id + 0 > after AND words LIKE ALL (patterns)
                ORDER BY 1 LIMIT wanted);
            IF ids <> '{{}}' THEN
                RETURN QUERY SELECT unnest(ids);
            END IF;
            wanted := wanted - cardinality(ids);
            after := (here + 1) * {_WINDOW} - {_CUT} - 1;
        END LOOP;
    END $$""",
]

_LIKE_ESCAPES = str.maketrans({"\\": "\\\\", "%": "\\%", "_": "\\_"})


def matches(words: list[str], after: int = 0, limit: str = "NULL") -> tuple[str, list[Any]]:
    patterns = [f"%{word.translate(_LIKE_ESCAPES)}%" for word in words]
    sql = f"SELECT id FROM inventory_search_matches(%s::text[], %s::text[], %s, {limit}) AS id"
    return sql, [query_grams(words), patterns, after]
