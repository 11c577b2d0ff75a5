"""Bar charts as inline SVG. Widths are percentages, so text keeps its size on a phone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.safestring import SafeString

from inventory.admin.widgets.display import number
from inventory.money import format_money

_HEIGHT = 150
_DATES_SHOWN = 4
# In pixels, for the figures on the left.
_MARGIN, _DIGIT_WIDTH = 28, 7


@dataclass(frozen=True)
class Series:
    label: str
    # A class in admin.css, which holds the colours of both themes.
    style: str
    values: Mapping[date, Decimal | int]


def daily_chart(
    title: str,
    days: Sequence[date],
    series: Sequence[Series],
    *,
    gap: float = 0.25,
    threshold: tuple[str, Decimal] | None = None,
    day_format: str = "MONTH_DAY_FORMAT",
    figure: Callable[[Any], str] = number,
) -> SafeString:
    """A bar for each day and series. `gap` is the empty share of a day; `threshold` is a line."""
    values = [value for one in series for value in one.values.values()]
    top = _round_up(Decimal(max([*values, threshold[1] if threshold else 0])))
    day_width = 100 / len(days)
    bar_width = day_width * (1 - gap) / len(series)

    def y(value: Decimal | int) -> float:
        return _HEIGHT * (1 - float(value / top))

    bars = [
        {
            "style": one.style,
            "x": day_width * (day_number + gap / 2) + bar_width * position,
            "y": y(value),
            "height": _HEIGHT - y(value),
            "tip": f"{date_format(day, day_format)} · {one.label}: {figure(value)}",
        }
        for position, one in enumerate(series)
        for day_number, day in enumerate(days)
        if (value := one.values.get(day))
    ]
    dated = sorted({(len(days) - 1) * n // (_DATES_SHOWN - 1) for n in range(_DATES_SHOWN)})
    context = {
        "title": title,
        "series": series,
        "height": _HEIGHT,
        "margin": _MARGIN + _DIGIT_WIDTH * max(len(number(top)), len(number(top / 2))),
        "bars": bars,
        "bar_width": bar_width,
        "levels": [{"y": y(value), "label": number(value)} for value in (top, top / 2, 0)],
        "dates": [
            {"x": day_width * (n + 0.5), "label": date_format(days[n], day_format)} for n in dated
        ],
        "threshold": threshold and {"label": threshold[0], "y": y(threshold[1])},
    }
    return render_to_string("admin/inventory/chart.html", context)


def monthly_chart(title: str, money: Series) -> SafeString:
    """Its values are keyed by the first day of each month."""
    return daily_chart(title, list(money.values), [money], day_format="Y-m", figure=format_money)


def _round_up(value: Decimal) -> Decimal:
    """The top of the axis: a round number whose half is round too."""
    if value <= 0:
        return Decimal(2)
    power = Decimal(10) ** value.adjusted()
    return next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= value)


def last_days(count: int) -> list[date]:
    """Oldest first, ending today."""
    today = timezone.localdate()
    return [today - timedelta(back) for back in reversed(range(count))]
