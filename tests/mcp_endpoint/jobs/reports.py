"""A slow view, as a project that has nothing to do with inventory would write it."""

from collections import deque

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import BasePermission
from rest_framework.response import Response
from rest_framework.views import APIView

from mcp_endpoint.jobs import Pending, job

runs = []
# Each attempt raises or calls the next of these, if there is one.
troubles = deque()


@job("Building the report")
def build(month):
    runs.append(month)
    if troubles:
        trouble = troubles.popleft()
        if isinstance(trouble, BaseException):
            raise trouble
        trouble()
    return {"month": month, "total": 42}


@job("Building a large report", at_once=1)
def build_alone(month):
    return build(month)


class Query(serializers.Serializer):
    month = serializers.CharField()
    estimate = serializers.BooleanField(default=False)


class Report(serializers.Serializer):
    month = serializers.CharField()
    total = serializers.IntegerField()


class IsStaff(BasePermission):
    def has_permission(self, request, view):
        return request.user.is_staff


class ReportView(APIView):
    permission_classes = [IsStaff]

    @extend_schema(parameters=[Query], responses=Report)
    def get(self, request):
        query = Query(data=request.query_params)
        query.is_valid(raise_exception=True)
        month = query.validated_data["month"]
        work = build.using(month)
        if report := work.result():
            return Response(report)
        estimate = {"month": month, "total": 40} if query.validated_data["estimate"] else None
        return Pending(work, fallback=estimate)
