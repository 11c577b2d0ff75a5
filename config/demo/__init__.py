"""The demo shop: a small hardware and general store with two sites and two months of history."""

from config.demo.setup import open_shop

__all__ = ["open_shop"]
