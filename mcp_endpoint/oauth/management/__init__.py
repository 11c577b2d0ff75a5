"""The commands that issue tokens and clean them up."""
