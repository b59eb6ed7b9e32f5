from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from venire.platform.accounts.credentials import user_of_link


@require_GET
def follow_sign_in_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if user := user_of_link(user_id, token):
        login(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used, or is more than a day old.")
    return redirect("dashboard:studies")
