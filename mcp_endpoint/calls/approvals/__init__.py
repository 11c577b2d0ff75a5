"""Policies over writes: the pause, and the rules that hold a write until a person approves it."""
