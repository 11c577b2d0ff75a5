"""What a project has declared, how hosts are shown it, and who may use it."""
