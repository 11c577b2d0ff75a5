"""Reduces names and plain-language requests to words that can be compared."""

import re
import unicodedata
from collections.abc import Container
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

from inflection import singularize

#: What an operation does, or what a request asks for. "read" is a list or a single row.
Intent = Literal["read", "create", "update", "delete"]

_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ENDING = re.compile(r"(?<=\w{3})(ations?|ated?|ating|ions?|ment|ing|ed|al)$")
_SHORTEST_PART = 3

_VERBS: dict[Intent, str] = {
    "read": "list show get find search fetch read view see display look lookup browse retrieve "
    "give tell count check open pull what which who where when how whose 一覧 表示 検索 取得",
    "create": "create add new make register record log insert post submit save put start enter "
    "note track define upload attach book schedule write build store reserve allocate "
    "作成 追加 登録",
    "update": "update change edit modify rename set move correct fix adjust mark replace switch "
    "assign increase decrease raise lower bump enable disable turn swap reorder tick untick "
    "uncheck reschedule postpone 変更 更新 編集",
    "delete": "delete remove destroy drop erase discard cancel clear purge rid trash forget wipe "
    "detach unassign scrap undo 削除",
}
VERBS = {verb: intent for intent, verbs in _VERBS.items() for verb in verbs.split()}
_FILLERS = (
    "a about all also am an and any are as at be been but by called can could d did do does each "
    "every for from had has have i if in into is it its just let like ll m many me mine much my "
    "named need of off on one or our out please s should so some t than that the their them then "
    "there these this those to up us use used uses using ve want was we were will with would you "
    "your again anything anymore currently everything last now really something still he her him "
    "his she they not no don didn doesn haven hasn isn wasn actually instead yet already"
)
FILLERS = frozenset(_FILLERS.split())
_IRREGULAR = (
    "ate:eat eaten:eat bought:buy brought:bring built:build drank:drink drunk:drink drove:drive "
    "fed:feed gave:give given:give lent:lend lost:lose made:make met:meet paid:pay ran:run "
    "sent:send slept:sleep sold:sell spent:spend taken:take took:take won:win written:write "
    "wrote:write"
)
PAST_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())
#: Part of many names, and seldom said: a request for "my weight" means the weight entries.
GENERIC = frozenset({"entry", "item", "record", "object", "config", "setting"})


def split_words(text: str) -> list[str]:
    """`IPAddress`, `ip_address` and `ip-address` all give ["ip", "address"]."""
    plain = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold()
    words = []
    for unspaced, word in _WORD.findall(plain):
        # Japanese and Chinese have no spaces, so each pair of characters counts as a word.
        words += list(map("".join, pairwise(unspaced))) or [unspaced or word]
    return words


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The same for `archive`, `archives`, `archived` and `archiving`."""
    word = PAST_FORMS.get(word, word)
    root = _ENDING.sub("", singularize(word) if len(word) > 2 else word)
    return re.sub(r"(?<=\w{2})(\w)\1$|(?<=\w{3})e$", r"\1", root.replace("y", "i"))


def split_compound(word: str, known: Container[str]) -> list[str]:
    """`mealplanitem` gives ["meal", "plan", "item"], if all parts but one are known stems."""
    for cut in range(len(word) - _SHORTEST_PART, _SHORTEST_PART - 1, -1):
        head, tail = word[:cut], word[cut:]
        if stem(head) in known and (stem(tail) in known or min(len(head), len(tail)) > 3):
            return [head, *([tail] if stem(tail) in known else split_compound(tail, known))]
    return [word]


def without_one_letter(word: str) -> set[str]:
    """Two words that share one of these differ by one slip of the finger."""
    return {word, *(word[:index] + word[index + 1 :] for index in range(len(word)))}


@cache
def synonyms() -> dict[str, set[str]]:
    """For each stem, what else it may mean, by `synonyms.txt`."""
    found: dict[str, set[str]] = {}
    for line in Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8").splitlines():
        said, _, meant = line.partition("#")[0].partition(">")
        meanings = set(map(stem, (meant or said).split()))
        for term in map(stem, said.split()):
            found.setdefault(term, set()).update(meanings - {term})
    return found
