"""A test-only app with the tools, resources and prompts that the suite calls by fixed names."""
