"""Template tags for a project's own pages."""
