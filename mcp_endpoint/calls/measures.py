"""The amounts that rules compare with their limits."""

import logging
from decimal import Decimal
from typing import Any

from django.db import InterfaceError, OperationalError, transaction

from mcp_endpoint.core.errors import CallError
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.reviews import WRITES, Amounts, Measure

logger = logging.getLogger("mcp_endpoint")

ONE_WRITE: Amounts = {WRITES.name: Decimal(1)}


def measure(tool: Tool, result: dict[str, Any]) -> Amounts:
    """Call it in the write's transaction: a tool's function may read the rows just written."""
    if tool.measures is None:
        return ONE_WRITE
    try:
        with transaction.atomic():
            amounts = {name: _amount(value) for name, value in tool.measures(result).items()}
    except (CallError, OperationalError, InterfaceError):
        raise
    except Exception:
        # A broken function must neither let a write past a rule, nor stop one that has no rule.
        logger.exception("The measures of %s failed, so they count as unknown.", tool.name)
        amounts = dict.fromkeys(registry.measures)
    return {**amounts, **ONE_WRITE}


def _amount(value: Any) -> Decimal | None:
    if value is None:
        return None
    amount = Decimal(str(value))
    # Never negative, or one write could make room under a daily limit for another.
    return abs(amount) if amount.is_finite() else None


def measure_named(name: str) -> Measure:
    return registry.measures.get(name) or Measure(name, name)


def to_stored(amounts: Amounts) -> dict[str, str | None]:
    return {name: None if amount is None else str(amount) for name, amount in amounts.items()}


def from_stored(stored: dict[str, str | None]) -> Amounts:
    return {name: _amount(text) for name, text in stored.items()}
