"""What the index holds of a text, and what a query asks of it.

A gram is the four characters that start at a position in a word, or fewer at its end. A query word
of up to four characters is therefore the prefix of a gram, and a longer one is covered by whole
grams, which stay selective even among digits. Candidates are then checked against the text.
"""

GRAM = 4
_MOST_GRAMS = 16


def grams(text: str) -> list[str]:
    return [word[start : start + GRAM] for word in text.split(" ") for start in range(len(word))]


def query_grams(words: list[str]) -> list[str]:
    # Nearly every item has a given ASCII character, so asking the index for one only costs time.
    selective = [word for word in words if len(word) > 1 or not word.isascii()] or words
    found = []
    for word in selective:
        last = max(len(word) - GRAM, 0)
        found += [word[start : start + GRAM] for start in (last, *range(0, last, 2))]
    return sorted(dict.fromkeys(found), key=len, reverse=True)[:_MOST_GRAMS]
