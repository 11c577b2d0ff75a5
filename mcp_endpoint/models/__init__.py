from mcp_endpoint.models.audit import AuditEntry, Outcome
from mcp_endpoint.models.job import Job as Job
from mcp_endpoint.models.job import Task as Task
from mcp_endpoint.models.writes import Confirmation as Confirmation
from mcp_endpoint.models.writes import IdempotencyKey as IdempotencyKey

__all__ = ["AuditEntry", "Outcome"]
