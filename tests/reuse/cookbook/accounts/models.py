import uuid

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models


class CookManager(BaseUserManager):
    def create_user(self, email, password=None, **fields):
        cook = self.model(email=self.normalize_email(email), **fields)
        cook.set_password(password)
        cook.save()
        return cook


class Cook(AbstractBaseUser, PermissionsMixin):
    """Has no user name, and no integer key."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    is_staff = models.BooleanField(default=False)

    objects = CookManager()

    USERNAME_FIELD = "email"
