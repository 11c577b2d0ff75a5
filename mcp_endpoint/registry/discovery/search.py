"""Ranks tools for a plain-language request, by an index of their words. It needs no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.discovery.naming import Naming, class_words, model_of, view_text
from mcp_endpoint.registry.discovery.words import (
    FILLERS,
    GENERIC,
    VERBS,
    Intent,
    find_verb,
    split_compound,
    split_words,
    stem,
    synonyms,
    without_one_letter,
)

# How much a word counts, by where the tool has it.
_SUBJECT, _OTHER_NAME, _CONTEXT, _DESCRIPTION, _FIELD, _FIELD_TEXT = 1.0, 0.8, 0.55, 0.35, 0.3, 0.15
# How much a word of the request counts, by how it matched.
_SYNONYM, _MISSPELT, _BEGINNING, _USED_AS_VERB = 0.6, 0.7, 0.6, 0.5
# What a request is about comes early in it, and details later.
_EACH_LATER_WORD = 0.94
# The best match may be the wrong subject, so its other operations must not fill the page.
_EACH_LATER_OF_AN_AREA = 0.75
_MAX_WORDS = 40
_MAX_CHOICES = 30
_ONE_ROW = {"this", "that", "one", "single", "specific", "detail", "details", "id", "open"}
_METHOD_INTENTS: dict[str, Intent] = {
    "GET": "read",
    "POST": "create",
    "PUT": "update",
    "PATCH": "update",
    "DELETE": "delete",
}


@dataclass(frozen=True)
class _Entry:
    name: str
    area: str
    intent: Intent
    is_list: bool
    #: The stems of a viewset's own action.
    action: frozenset[str]
    #: The ways to call its subject. A request that has every word of one is surely about it.
    subjects: list[frozenset[str]]


class SearchIndex:
    def __init__(self, tools: Iterable[Tool], namings: Mapping[str, Naming]) -> None:
        named = [(tool, namings.get(tool.name) or _declared_naming(tool)) for tool in tools]
        known = {
            stem(word)
            for view in {tool.operation.view for tool, _ in named}
            for words in [*_other_names(view), split_words(view.__module__)]
            for word in words
        }
        self._entries: list[_Entry] = []
        #: For each stem, the entries that have it and how much it counts in each.
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        details: dict[type, dict[str, float]] = {}
        for tool, naming in named:
            view = tool.operation.view
            if view not in details:
                details[view] = _weights(_details(view))
            self._add(tool, naming, known, details[view])
        self._weigh_by_rarity([naming.area for _, naming in named])
        self._near: dict[str, set[str]] = defaultdict(set)
        self._beginning: dict[str, set[str]] = defaultdict(set)
        self._in_names = {
            w for entry in self._entries for s in entry.subjects for w in s | entry.action
        }
        for word in self._in_names:
            for variant in without_one_letter(word) if len(word) > 4 else ():
                self._near[variant].add(word)
            for length in range(4, len(word)):
                self._beginning[word[:length]].add(word)

    def rank(self, query: str) -> list[str]:
        """The names of the tools that fit the request, best first."""
        words = split_words(query)[:_MAX_WORDS]
        verb, intent = find_verb(words)
        scores: dict[int, float] = defaultdict(float)
        matched: dict[str, float] = {}
        importance = 1.0
        for word, readings in self._readings(words).items():
            best: dict[int, float] = {}
            for term, closeness in readings.items():
                for index, weight in self._postings[term].items():
                    if weight * closeness > best.get(index, 0):
                        best[index] = weight * closeness
            share = _USED_AS_VERB if word == verb else importance
            for index, weight in best.items():
                scores[index] += weight * share
            matched |= {term: max(each, matched.get(term, 0)) for term, each in readings.items()}
            if best and word != verb:
                importance *= _EACH_LATER_WORD
        if not scores and intent and all(word in VERBS or word in FILLERS for word in words):
            scores = {i: 1 for i, entry in enumerate(self._entries) if entry.intent == intent}
        wants_many = _wants_many(words, matched)
        for index in scores:
            scores[index] *= _fit(self._entries[index], matched, intent, wants_many=wants_many)
        earlier: dict[str, int] = defaultdict(int)
        for index in _best_first(scores):
            area = self._entries[index].area
            scores[index] *= _EACH_LATER_OF_AN_AREA ** min(earlier[area], 3)
            earlier[area] += 1
        names = [self._entries[index].name for index in _best_first(scores)]
        exact = query.strip()
        return sorted(names, key=lambda name: name != exact)

    def _readings(self, words: list[str]) -> dict[str, dict[str, float]]:
        """For each word that says something, the indexed stems that it may mean."""
        # "work out" may be `workout`.
        joined = {a: stem(a + b) for a, b in pairwise(words) if stem(a + b) in self._postings}
        readings = {}
        for whole in words:
            if (whole in FILLERS and whole not in joined) or whole.isdecimal():
                continue
            for word in self._parts(whole):
                readings[word] = self._meanings(stem(word))
            if whole in joined:
                readings.setdefault(whole, {})[joined[whole]] = 1.0
        return readings

    def _parts(self, word: str) -> list[str]:
        """`datasets` may mean `data_set`, even if some description has it as one word."""
        if stem(word) not in self._postings:
            parts = split_compound(word[:40], self._postings)
        else:
            parts = [] if stem(word) in self._in_names else split_compound(word, self._in_names)
        return [word, *parts]

    def _meanings(self, term: str) -> dict[str, float]:
        found = dict.fromkeys(synonyms().get(term, ()), _SYNONYM)
        found |= dict.fromkeys(self._beginning.get(term, ()), _BEGINNING)
        if term not in self._postings and 4 < len(term) < 30:
            for variant in without_one_letter(term):
                found |= dict.fromkeys(self._near.get(variant, ()), _MISSPELT)
        found[term] = 1.0
        return {each: closeness for each, closeness in found.items() if each in self._postings}

    def _add(self, tool: Tool, naming: Naming, known: set[str], details: dict[str, float]) -> None:
        def parts(words: list[str]) -> list[str]:
            return [
                p for w in words for p in ([w] if stem(w) in known else split_compound(w, known))
            ]

        subject, others = parts(naming.subject), _other_names(tool.operation.view)
        # People say "VM" for a virtual machine.
        initials = ["".join(word[0] for word in subject)] if len(subject) > 1 else []
        own = _weights(
            [
                (_SUBJECT, [*subject, *naming.subject, *naming.action]),
                (_OTHER_NAME, [*initials, *(word for words in others for word in words)]),
                (_CONTEXT, parts(naming.context)),
                (_DESCRIPTION, [w for w in split_words(tool.description) if w not in VERBS]),
            ]
        )
        for term in own.keys() | details.keys():
            self._postings[term][len(self._entries)] = max(own.get(term, 0), details.get(term, 0))
        spellings = [subject, naming.subject, initials, *others]
        subjects = [_stems(words) for words in spellings]
        subjects += [_stems(words) - _stems(GENERIC) for words in spellings]
        self._entries.append(
            _Entry(
                tool.name,
                naming.area,
                _METHOD_INTENTS[tool.operation.method],
                is_list=naming.verb == "list",
                action=_stems(naming.action),
                subjects=[each for each in dict.fromkeys(subjects) if each],
            )
        )

    def _weigh_by_rarity(self, areas: list[str]) -> None:
        """A word that few areas have tells more. Names are counted apart from other text, so that
        `device` still finds the devices when half of the API has a field of that name."""
        total = len(set(areas))
        for posting in self._postings.values():
            places = {(weight >= _CONTEXT, areas[index]) for index, weight in posting.items()}
            counts = Counter(is_name for is_name, _ in places)
            counts[False] += counts[True]
            for index, weight in posting.items():
                posting[index] = weight * math.log(2 + total / counts[weight >= _CONTEXT])


def _best_first(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=lambda index: (-scores[index], index))


def _wants_many(words: list[str], matched: dict[str, float]) -> bool:
    """A list is the better guess, since reading one row needs its id."""
    nouns = (w for w in words if w not in VERBS and w not in FILLERS and stem(w) in matched)
    if not _ONE_ROW.intersection(words) and not any(map(str.isdecimal, words)):
        return words[:1] != ["get"] or next(nouns, "").endswith("s")
    return "list" in words or any(noun.endswith("s") and noun not in _ONE_ROW for noun in nouns)


def _fit(
    entry: _Entry, matched: dict[str, float], intent: Intent | None, *, wants_many: bool
) -> float:
    """How well the request as a whole fits: all of the subject, and the right kind of operation."""
    covered = max(
        (sum(matched.get(t, 0) for t in each) / len(each) for each in entry.subjects), default=0
    )
    if entry.action and not entry.action.isdisjoint(matched):
        # An action that changes something may be asked for with any verb.
        agrees = intent is None or (entry.intent == "read") == (intent == "read")
        kind = (1.0 if agrees else 0.7) * (
            0.7 + 0.3 * len(entry.action & matched.keys()) / len(entry.action)
        )
    else:
        if intent is None:
            kind = {"read": 0.9, "delete": 0.6}.get(entry.intent, 0.8)
        elif intent == entry.intent:
            kind = 1.0
        else:
            # "Set" and "put" may mean either to add or to change.
            kind = 0.7 if {intent, entry.intent} == {"create", "update"} else 0.45
        if entry.action:
            kind *= 0.7
        elif entry.intent == "read" and entry.is_list != wants_many:
            kind *= 0.8
    return (0.5 + 0.5 * covered) * kind


def _declared_naming(tool: Tool) -> Naming:
    words = split_words(tool.name)
    verb = words[0] if words[1:] and words[0] in VERBS else ""
    return Naming(verb, [], [], words[bool(verb) :], tool.name)


def _other_names(view: type) -> list[list[str]]:
    model = model_of(view)
    names = [model.__name__, model._meta.verbose_name] if model else []
    return [class_words(view), *(split_words(str(name)) for name in names)]


def _details(view: Any) -> Iterator[tuple[float, list[str]]]:
    """Read from the classes, since deriving every schema would take seconds in a large API."""
    yield _DESCRIPTION, [word for word in split_words(view_text(view)) if word not in VERBS]
    serializer = getattr(view, "serializer_class", None)
    listed = getattr(getattr(serializer, "Meta", None), "fields", None)
    names = [*getattr(serializer, "_declared_fields", ())]
    names += listed if isinstance(listed, list | tuple) else []
    if model := model_of(view):
        yield _DESCRIPTION, split_words(model._meta.app_label)
        # Django gives a model without a docstring one that lists its fields.
        if not (model.__doc__ or "").startswith(f"{model.__name__}("):
            yield _FIELD, split_words(model.__doc__ or "")
        for field in [*model._meta.fields, *model._meta.many_to_many]:
            if field.name in names or not isinstance(listed, list | tuple):
                names += [field.name, str(field.verbose_name)]
                yield _FIELD_TEXT, split_words(str(field.help_text))
                # Choices that come from a function may query the database.
                if isinstance(field.choices, list) and len(field.choices) < _MAX_CHOICES:
                    yield _FIELD_TEXT, split_words(" ".join(str(c[1]) for c in field.flatchoices))
    yield _FIELD, split_words(" ".join(names))


def _weights(parts: Iterable[tuple[float, list[str]]]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for weight, words in parts:
        for term in _stems(words):
            weights[term] = max(weight, weights.get(term, 0))
    return weights


def _stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset(stem(word) for word in words if word not in FILLERS)
