from mcp_endpoint.models._audit import AuditEntry, Outcome
from mcp_endpoint.models._job import Job as Job
from mcp_endpoint.models._job import Task as Task
from mcp_endpoint.models._writes import Confirmation as Confirmation
from mcp_endpoint.models._writes import IdempotencyKey as IdempotencyKey

__all__ = ["AuditEntry", "Outcome"]
