"""The inventory's commands, and what they share."""
