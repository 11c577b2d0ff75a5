"""Webhooks, their deliveries, and each person's notices."""
