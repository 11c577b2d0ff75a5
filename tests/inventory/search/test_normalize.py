import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inventory.search import normalize


@pytest.mark.parametrize(
    ("typed", "folded"),
    [
        ("ＵＳＢ－Ｃ", "usb-c"),
        ("ｹｰﾌﾞﾙ", "ケーブル"),
        ("けーぶる", "ケーブル"),
        ("Crème Brûlée", "creme brulee"),
        ("SMØRREBRØD", "smorrebrod"),
        ("İnce Straße", "ince strasse"),
        ("部品①", "部品1"),
        (" 軍手\u3000\tL ", "軍手 l"),
        ("ta\u200bpe\x00", "tape"),
    ],
)
def test_variants_of_one_spelling_fold_together(typed, folded):
    assert normalize(typed) == folded


@pytest.mark.parametrize(("one", "other"), [("ガス", "カス"), ("パン", "バン"), ("й", "и")])
def test_marks_outside_latin_still_tell_letters_apart(one, other):
    assert normalize(one) != normalize(other)


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(st.text())
def test_folding_twice_changes_nothing(text):
    assert normalize(normalize(text)) == normalize(text)
