"""The first migration imports this module by name, and a released migration is never edited."""

from mcp_endpoint.models.job import new_task_id as new_task_id
