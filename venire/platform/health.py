from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from venire.annotation.models import Study


def health(request: HttpRequest) -> JsonResponse:
    """Healthy means that people can rate, and for that the database is enough."""
    try:
        Study.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})
