"""The endpoint's tables: audit entries, confirmations, approvals, jobs and resource updates."""

from mcp_endpoint.models.approvals import ApprovalDecision, ApprovalRequest, ApprovalRule
from mcp_endpoint.models.approvals import Approver as Approver
from mcp_endpoint.models.approvals import MeasuredWrite as MeasuredWrite
from mcp_endpoint.models.approvals import Pause as Pause
from mcp_endpoint.models.audit import AuditEntry, Outcome
from mcp_endpoint.models.job import Job as Job
from mcp_endpoint.models.job import Task as Task
from mcp_endpoint.models.updates import ResourceUpdate as ResourceUpdate
from mcp_endpoint.models.writes import Confirmation as Confirmation
from mcp_endpoint.models.writes import IdempotencyKey as IdempotencyKey

__all__ = ["ApprovalDecision", "ApprovalRequest", "ApprovalRule", "AuditEntry", "Outcome"]
