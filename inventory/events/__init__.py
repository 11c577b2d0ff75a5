"""Telling programs and people what happened. One outbox feeds the feed, webhooks and notices."""
