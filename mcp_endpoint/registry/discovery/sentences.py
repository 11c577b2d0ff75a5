"""Reads what a plain-language request asks for, from its grammar and the shape of its values."""

import re
from dataclasses import dataclass
from typing import Literal

from mcp_endpoint.registry.discovery.words import FILLERS, PAST_FORMS, VERBS, Intent, split_words

_MAX_WORDS = 40
_MAX_CHARACTERS = 600
_TIME_WORDS = (
    "today tonight yesterday tomorrow morning afternoon evening night week weekend month year ago "
    "since when minutes hours monday tuesday wednesday thursday friday saturday sunday january "
    "february march april june july august september october november december"
)
TIME_WORDS = frozenset(_TIME_WORDS.split())
# The words inside such a value say nothing, but its shape tells which field it is for.
_VALUES = {
    re.compile(r"\b(https?://|www\.)\S+"): " url ",
    re.compile(r"\b[\w.+-]+@[\w-]+\.[\w.]+"): " email ",
    re.compile(r"\b\d+(\.\d+){3}/\d+"): " subnet ",
    re.compile(r"\b\d+(\.\d+){3}\b"): " ip address ",
    re.compile(r"\b\d{4}-\d\d-\d\d\b"): " today ",
    # "80kg" is a number and a unit.
    re.compile(r"\b(\d+)(?=[a-z]{1,3}\b)"): r"\1 ",
}
_OPENING = re.compile(
    r"((please|can you|could you|help me|remind me to|let s|how (do|can) (i|we)|how to|"
    r"(i|we) (want|need|d like|would like) to) )*"
)
_THE = "(the|this|that|my|our|his|her|their|it|them)"
# The first that fits the start of the sentence decides, before any single verb does.
_PATTERNS: dict[str, Intent] = {
    r"(what|which|who|where|when|how|whose|why|is|are|am|was|were|do(?! not)|does|did|has|any"
    r"|have (i|we|you|they))\b": "read",
    r"get rid\b|throw\b|take\b.* (off|out|down|away)\b|.*\b(don t (need|want)|no longer)": "delete",
    r"set up\b|(leave|give) an?\b|(open|get)\b.* a new\b|(i|we) (need|want|have) an?\b": "create",
    rf"(check|cross) off\b|(make|give) {_THE}\b|make \w+ s\b": "update",
}
_CORRECTION = re.compile(r"\b(should be|instead|actually|wrong|not \d)")

#: "write" is an order with a verb that we do not know, and None is no order at all.
Wish = Intent | Literal["write"] | None


@dataclass(frozen=True)
class Sentence:
    words: list[str]
    #: The word that says what to do. It counts for less, since it may also be a name.
    verb: str | None
    intent: Wish
    has_time: bool


def read_sentence(text: str) -> Sentence:
    text = text[:_MAX_CHARACTERS]
    for pattern, replacement in _VALUES.items():
        text = pattern.sub(replacement, text)
    words = _OPENING.sub("", " ".join(split_words(text)), count=1).split()[:_MAX_WORDS]
    verb, intent = _find_intent(words)
    if intent in (None, "write") and text.rstrip().endswith("?"):
        intent = "read"
    return Sentence(words, verb, intent, not TIME_WORDS.isdisjoint(words))


def _find_intent(words: list[str]) -> tuple[str | None, Wish]:
    text = " ".join(words)
    for pattern, intent in _PATTERNS.items():
        if re.match(pattern, text):
            return words[0], intent
    # After an article, "a note" and "the change log" are things and no verbs.
    for before, word in zip(["", *words], words, strict=False):
        if word in VERBS and before not in VERBS and not re.fullmatch(f"an?|(?!it){_THE}", before):
            return word, VERBS[word]
    return None, "update" if _CORRECTION.search(text) else _intent_by_grammar(words)


def _intent_by_grammar(words: list[str]) -> Wish:
    if len(words) < 3:
        return None
    has_number = any(map(str.isdecimal, words))
    if words[0] in FILLERS:
        # "I paid the rent" and "the meter says 120" tell of something that is to be recorded.
        is_report = words[0] in ("i", "we", "he", "she", "they") and any(map(_is_past, words[1:3]))
        return "create" if is_report or has_number else None
    if words[0].endswith("s"):  # "Permissions of a team" starts with no verb.
        return None
    # "Draft a lease" adds one, "extend the lease" changes one, and "end lease 5" may do anything.
    if words[1] in ("a", "an"):
        return "create"
    if re.fullmatch(_THE, words[1]):
        return "update"
    return "write" if has_number or not FILLERS.isdisjoint(words) else None


def _is_past(word: str) -> bool:
    return word in (*PAST_FORMS, "did", "had") or (word.endswith("ed") and word not in FILLERS)
