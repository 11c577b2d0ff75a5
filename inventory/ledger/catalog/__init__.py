"""Adding and editing items and locations. Each edit is recorded as a change."""
