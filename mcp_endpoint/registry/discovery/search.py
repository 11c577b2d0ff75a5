"""Ranks tools for a plain-language request, by an index of their words. It needs no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.discovery.naming import Naming
from mcp_endpoint.registry.discovery.sentences import TIME_WORDS, Sentence, Wish, read_sentence
from mcp_endpoint.registry.discovery.subjects import Subject, describe_subjects
from mcp_endpoint.registry.discovery.words import (
    FILLERS,
    GENERIC,
    VERBS,
    Intent,
    split_compound,
    split_words,
    stem,
    synonyms,
    without_one_letter,
)

# How much a word counts, by where the tool has it.
_SUBJECT, _OTHER_NAME, _CONTEXT, _DESCRIPTION, _FIELD, _FIELD_TEXT = 1.0, 0.8, 0.55, 0.45, 0.4, 0.2
# How much a word of the request counts, by how it matched.
_SYNONYM, _MISSPELT, _BEGINNING, _USED_AS_VERB = 0.6, 0.7, 0.6, 0.5
# What a request is about comes early in it, and details later.
_EACH_LATER_WORD = 0.85
# The best match may be the wrong subject, so its other operations must not fill the page.
_EACH_LATER_OF_AN_AREA = 0.75
# A word that the API does not have is a value, most likely of one of its main subjects.
_UNKNOWN_WORD = 0.3
_MAIN_AREAS = 20
# The share of a score that depends on the subject's prominence, and on all of its name being said.
_PROMINENCE, _WHOLE_NAME = 0.2, 0.5
# What is left of a score if the request speaks of a time, and the subject's rows have no date.
_NO_DATE_FIELD = 0.7
# What is left of a score if the operation is of another kind than the request asks for.
_OTHER_INTENT, _OTHER_WRITE, _OTHER_ACTION, _OTHER_READ = 0.35, 0.7, 0.7, 0.7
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
    spellings: list[frozenset[str]]
    subject: Subject


class SearchIndex:
    def __init__(self, tools: Iterable[Tool], namings: Mapping[str, Naming]) -> None:
        named = [(tool, namings.get(tool.name) or _declared_naming(tool)) for tool in tools]
        subjects = describe_subjects([tool.operation for tool, _ in named])
        known = {
            stem(word)
            for view, subject in subjects.items()
            for words in [*subject.names, split_words(view.__module__)]
            for word in words
        }
        self._entries: list[_Entry] = []
        #: For each stem, the entries that have it and how much it counts in each.
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        details = {view: _details(subject) for view, subject in subjects.items()}
        for tool, naming in named:
            view = tool.operation.view
            self._add(tool, naming, subjects[view], known, details[view])
        prominent = sorted(self._entries, key=lambda entry: -entry.subject.prominence)
        #: The API's areas, the main ones first.
        self.areas = list(dict.fromkeys(entry.area for entry in prominent))
        main = set(self.areas[:_MAIN_AREAS])
        self._main = [i for i, e in enumerate(self._entries) if e.area in main and not e.action]
        self._weigh_by_rarity([naming.area for _, naming in named])
        self._near: dict[str, set[str]] = defaultdict(set)
        self._beginning: dict[str, set[str]] = defaultdict(set)
        self._in_names = {
            w for entry in self._entries for s in entry.spellings for w in s | entry.action
        }
        for word in self._in_names:
            for variant in without_one_letter(word) if len(word) > 4 else ():
                self._near[variant].add(word)
            for length in range(4, len(word)):
                self._beginning[word[:length]].add(word)

    def rank(self, query: str) -> list[str]:
        """The names of the tools that fit the request, best first."""
        sentence = read_sentence(query)
        scores, matched = self._match(sentence)
        wants_many = _wants_many(sentence.words, matched)
        for index in scores:
            entry = self._entries[index]
            scores[index] *= _subject_fit(entry, sentence, matched)
            scores[index] *= _kind_fit(entry, sentence.intent, matched, wants_many=wants_many)
        earlier: dict[str, int] = defaultdict(int)
        for index in _best_first(scores):
            area = self._entries[index].area
            scores[index] *= _EACH_LATER_OF_AN_AREA ** min(earlier[area], 3)
            earlier[area] += 1
        names = [self._entries[index].name for index in _best_first(scores)]
        exact = query.strip()
        return sorted(names, key=lambda name: name != exact)

    def names_a_subject(self, query: str) -> bool:
        """Whether the request has a word of some operation's name. If not, `rank` only guesses."""
        readings = self._readings(read_sentence(query).words).values()
        return any(
            term in self._in_names and closeness > max(_SYNONYM, _BEGINNING)
            for each in readings
            for term, closeness in each.items()
        )

    def _match(self, sentence: Sentence) -> tuple[dict[int, float], dict[str, float]]:
        """The entries' scores by words alone, and how closely each indexed stem was said."""
        scores: dict[int, float] = defaultdict(float)
        matched: dict[str, float] = {}
        importance, has_unknown = 1.0, False
        for word, readings in self._readings(sentence.words).items():
            best: dict[int, float] = {}
            for term, closeness in readings.items():
                for index, weight in self._postings[term].items():
                    if weight * closeness > best.get(index, 0):
                        best[index] = weight * closeness
            share = _USED_AS_VERB if word == sentence.verb else importance
            for index, weight in best.items():
                scores[index] += weight * share
            matched |= {term: max(each, matched.get(term, 0)) for term, each in readings.items()}
            if word != sentence.verb:
                if best:
                    importance *= _EACH_LATER_WORD
                has_unknown |= stem(word) not in self._in_names
        if (sentence.intent or sentence.words[2:]) and (has_unknown or not scores):
            for index in self._main:
                scores[index] += _UNKNOWN_WORD * self._entries[index].subject.prominence
        return scores, matched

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

    def _add(
        self, tool: Tool, naming: Naming, about: Subject, known: set[str], details: dict[str, float]
    ) -> None:
        def parts(words: list[str]) -> list[str]:
            return [
                p for w in words for p in ([w] if stem(w) in known else split_compound(w, known))
            ]

        subject, others = parts(naming.subject), about.names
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
                spellings=[each for each in dict.fromkeys(subjects) if each],
                subject=about,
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
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)


def _wants_many(words: list[str], matched: dict[str, float]) -> bool:
    """A list is the better guess, since reading one row needs its id."""
    nouns = (w for w in words if w not in VERBS and w not in FILLERS and stem(w) in matched)
    # In "this week" and "under 30 minutes", nothing points to a row.
    pointers = (a for a, b in pairwise([*words, ""]) if b not in TIME_WORDS)
    if not any(word in _ONE_ROW or word.isdecimal() for word in pointers) or not matched:
        return words[:1] != ["get"] or next(nouns, "").endswith("s")
    return "list" in words or any(noun.endswith("s") and noun not in _ONE_ROW for noun in nouns)


def _subject_fit(entry: _Entry, sentence: Sentence, matched: dict[str, float]) -> float:
    """How likely it is that the request is about the entry's subject, beyond sharing words."""
    said = 0.0
    for each in entry.spellings:
        # A common field matches the whole API, so most entries must cost little here.
        if not each.isdisjoint(matched):
            said = max(said, sum(matched.get(term, 0) for term in each) / len(each))
    fit = (1 - _WHOLE_NAME * (1 - said)) * (1 - _PROMINENCE * (1 - entry.subject.prominence))
    if sentence.has_time and not entry.subject.has_date:
        fit *= _NO_DATE_FIELD
    return fit


def _kind_fit(entry: _Entry, intent: Wish, matched: dict[str, float], *, wants_many: bool) -> float:
    """How well the entry does the kind of thing that the request asks for."""
    if entry.action and not entry.action.isdisjoint(matched):
        # An action that changes something may be asked for with any verb.
        agrees = intent is None or (entry.intent == "read") == (intent == "read")
        said = len(entry.action & matched.keys()) / len(entry.action)
        return (1.0 if agrees else 0.7) * (0.7 + 0.3 * said)
    if intent is None:
        fit = {"read": 0.9, "delete": 0.6}.get(entry.intent, 0.8)
    elif intent == "write":
        fit = 0.7 if entry.intent == "read" else 0.9
    elif intent == entry.intent:
        fit = 1.0
    else:
        # "Set" and "put" may mean either to add or to change.
        fit = _OTHER_WRITE if {intent, entry.intent} == {"create", "update"} else _OTHER_INTENT
    if entry.action:
        return fit * _OTHER_ACTION
    # Even a request for one row often needs the list, to find its id.
    if entry.intent == "read" and entry.is_list != wants_many:
        return fit * (0.9 if entry.is_list else _OTHER_READ)
    return fit


def _details(subject: Subject) -> dict[str, float]:
    return _weights(
        [
            (_DESCRIPTION, [word for word in subject.description if word not in VERBS]),
            (_FIELD, subject.fields),
            (_FIELD_TEXT, subject.field_texts),
        ]
    )


def _declared_naming(tool: Tool) -> Naming:
    words = split_words(tool.name)
    verb = words[0] if words[1:] and words[0] in VERBS else ""
    return Naming(verb, [], [], words[bool(verb) :], tool.name)


def _weights(parts: Iterable[tuple[float, list[str]]]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for weight, words in parts:
        for term in _stems(words):
            weights[term] = max(weight, weights.get(term, 0))
    return weights


def _stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset(stem(word) for word in words if word not in FILLERS)
