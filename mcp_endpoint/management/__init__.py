"""The endpoint's commands, and the comparison that `mcp_doctor` runs."""
