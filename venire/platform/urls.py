from django.contrib import admin
from django.contrib.auth import views as auth_views
from django.urls import include, path, register_converter
from django.urls.converters import StringConverter
from django.views.generic import RedirectView

from venire.platform import error_pages
from venire.platform.accounts import views as accounts
from venire.platform.health import health


class NameConverter(StringConverter):
    regex = r"[\w.-]+"


register_converter(NameConverter, "name")

handler400, handler403 = error_pages.bad_request, error_pages.forbidden
handler404, handler500 = error_pages.not_found, error_pages.server_error

urlpatterns = [
    path("", include("venire.annotation.urls")),
    path("", include("venire.platform.dashboard.urls")),
    path("", include("venire.platform.operations.urls")),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-in/<int:user_id>/<slug:token>/", accounts.follow_sign_in_link, name="sign-in-link"),
    path("sign-out/", auth_views.LogoutView.as_view(), name="sign-out"),
    path("account/", accounts.account, name="account"),
    path("invitation/<slug:secret>/", accounts.invitation, name="invitation"),
    path("api/v1/", include("venire.platform.api.urls")),
    # The admin's own form would not limit attempts.
    path("admin/login/", RedirectView.as_view(pattern_name="sign-in", query_string=True)),
    path("admin/", admin.site.urls),
    path("healthz", health, name="health"),
]
