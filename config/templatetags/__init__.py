"""Template tags for what the operator must know."""
