"""Applies a change's lines: what each action does, and which lots and locations it uses."""
