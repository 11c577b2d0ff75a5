from rest_framework import permissions


class IsDraftOrReadOnly(permissions.BasePermission):
    message = "A published recipe cannot be changed."

    def has_object_permission(self, request, view, recipe):
        return request.method in permissions.SAFE_METHODS or not recipe.published
