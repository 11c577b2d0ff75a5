"""Money as people read it. The books themselves are never rounded to a currency."""

from decimal import ROUND_HALF_UP, Context, Decimal, localcontext

from babel import numbers
from django.conf import settings
from django.utils import translation

_HALF_UP = Context(prec=60, rounding=ROUND_HALF_UP)
_PLACES_WITHOUT_CURRENCY = 2


def currency() -> str:
    """The ISO code in `CURRENCY`, or an empty string."""
    return settings.CURRENCY


def round_money(amount: Decimal) -> Decimal:
    """To the currency's smallest unit."""
    places = numbers.get_currency_precision(currency()) if currency() else _PLACES_WITHOUT_CURRENCY
    # Adding zero turns "-0" into "0".
    return _HALF_UP.add(amount.quantize(Decimal(1).scaleb(-places), context=_HALF_UP), 0)


def format_money(amount: Decimal | None) -> str:
    """Rounded and labelled, in the reader's language."""
    if amount is None:
        return ""
    locale = translation.to_locale(translation.get_language() or settings.LANGUAGE_CODE)
    with localcontext(_HALF_UP):
        if currency():
            return numbers.format_currency(round_money(amount), currency(), locale=locale)
        return numbers.format_decimal(round_money(amount), "#,##0.00", locale=locale)
