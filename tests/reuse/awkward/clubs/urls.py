from django.contrib.auth.decorators import user_passes_test
from django.urls import path
from rest_framework.routers import SimpleRouter

from clubs import board, views

staff_only = user_passes_test(lambda user: user.is_staff, login_url="/staff/")

router = SimpleRouter()
router.register("notes", views.NoteViewSet, basename="note")
router.register("pins", views.PinViewSet, basename="pin")
router.register("members", views.MemberViewSet, basename="member")
router.register("board/meetings", board.MeetingViewSet, basename="meeting")
router.register("board/invite-links", board.InviteLinkViewSet, basename="invite")

urlpatterns = [
    *router.urls,
    path("board/rooms/", board.RoomsView.as_view()),
    path("preferences/", views.PreferenceView.as_view()),
    path("yearbook/", views.YearbookView.as_view()),
    path("echo/", views.EchoView.as_view()),
    path("albums/", views.AlbumView.as_view()),
    path("measure/", views.RawUploadView.as_view()),
    path("committee/", views.CommitteeView.as_view()),
    path("treasury/", staff_only(views.TreasuryView.as_view())),
    path("throttled/", views.ThrottledView.as_view()),
]
