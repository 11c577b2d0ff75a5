import pytest
from django.contrib.auth.models import User


@pytest.fixture
def user(db):
    """Not staff."""
    return User.objects.create_user("user", password="user-password")
