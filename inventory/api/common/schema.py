from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension

from inventory.api.common.pagination import MAX_PAGE_SIZE, PAGE_SIZE


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "mcp_endpoint.oauth.authentication.APITokenAuthentication"
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def add_page_size(result: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    """Only to the REST document: tools are described from the same views, and do not take it."""
    text = f"In place of limit, for pages of up to {MAX_PAGE_SIZE} rows."
    parameter = {"name": PAGE_SIZE, "in": "query", "description": text}
    for path in result["paths"].values():
        if path.get("get", {}).get("operationId", "").endswith("_list"):
            path["get"]["parameters"].append(parameter | {"schema": {"type": "integer"}})
    return result
