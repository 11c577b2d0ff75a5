from clubs import views
from mcp_endpoint import Completion, endpoint

endpoint.api("/api/board/", listed="search")
endpoint.viewset("note", views.NoteViewSet)
endpoint.viewset("pin", views.PinViewSet)
endpoint.viewset("member", views.MemberViewSet)
endpoint.tool("try_note", views.NoteViewSet, action="create", preview="rollback")
endpoint.tool("try_pin", views.PinViewSet, action="create", preview="rollback")
endpoint.tool("preferences", views.PreferenceView)
endpoint.tool("keep_preferences", views.PreferenceView, keep_writes=True)
endpoint.tool("yearbook", views.YearbookView)
endpoint.tool("echo", views.EchoView)
endpoint.tool("check_album", views.AlbumView)
endpoint.tool("measure", views.RawUploadView)
endpoint.tool("minutes", views.CommitteeView)
endpoint.tool("treasury", views.TreasuryView)
endpoint.tool("throttled_read", views.ThrottledView, method="GET")
endpoint.tool("throttled_write", views.ThrottledView, method="POST")

titles = Completion(views.NoteViewSet, action="list", argument="q", field="title")
endpoint.resource(
    "clubs://notes/{id}", views.NoteViewSet, action="retrieve", name="note", complete={"id": titles}
)
endpoint.resource("clubs://files/{id}", views.NoteViewSet, action="download", name="file")
