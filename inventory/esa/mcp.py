from typing import Any

from inventory.esa.api.views import PostView, SearchView
from mcp_endpoint import endpoint

_WARNINGS = {
    "draft": "draft: its author has not finished this post (WIP)",
    "archived": "archived: this post may be out of date",
}


def post_text(post: dict[str, Any]) -> str:
    # Keep the title on one line, or its second line would look like the start of the body.
    parts = [f"# {' '.join(post['title'].split())}", post["body_md"], post["url"]]
    # Above the body, so that the reader knows before following it.
    parts[1:1] = [warning for label, warning in _WARNINGS.items() if post.get(label)]
    facts = [f"updated_at: {post['updated_at']}", f"fetched_at: {post['fetched_at']}"]
    if "category" in post:
        facts.insert(0, f"category: {' '.join(post['category'].split())}")
    if post["stale"]:
        facts.append(f"stale: a copy {post['age_seconds']} s old; esa could not be asked in time")
    if "next_offset" in post:
        facts.append(f"next_offset: {post['next_offset']} (get_esa_post with this offset reads on)")
    return "\n\n".join([*parts, "\n".join(facts)])


endpoint.tool(
    "get_esa_post",
    PostView,
    title="Read an esa post",
    description=(
        "Read a post of the team's esa.io wiki as Markdown. Use it for a pasted esa link or an "
        "item's esa_url. Give url, or team_name and post_number."
    ),
    scope="esa:read",
    text=post_text,
    outside=True,
)
endpoint.tool(
    "search_esa_posts",
    SearchView,
    title="Search esa",
    description=(
        "Find product notes and procedures in the team's esa.io wiki; read one with get_esa_post. "
        "For stock, use search_inventory."
    ),
    scope="esa:read",
    outside=True,
)
endpoint.resource(
    "esa://{team_name}/posts/{post_number}",
    PostView,
    name="esa_post",
    title="esa post",
    description="A post of the team's esa.io wiki.",
    mime_type="text/markdown",
    scope="esa:read",
    text=post_text,
    outside=True,
)
