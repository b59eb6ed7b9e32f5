from django.contrib import admin
from django.contrib.auth import views as auth_views
from django.urls import include, path, register_converter
from django.urls.converters import StringConverter

from venire.platform.accounts.views import follow_sign_in_link
from venire.platform.health import health


class NameConverter(StringConverter):
    regex = r"[\w.-]+"


register_converter(NameConverter, "name")

sign_in = auth_views.LoginView.as_view(template_name="dashboard/sign_in.html")

urlpatterns = [
    path("", include("venire.annotation.urls")),
    path("", include("venire.platform.dashboard.urls")),
    path("", include("venire.platform.operations.urls")),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-in/<int:user_id>/<slug:token>/", follow_sign_in_link, name="sign-in-link"),
    path("sign-out/", auth_views.LogoutView.as_view(), name="sign-out"),
    path("api/v1/", include("venire.platform.api.urls")),
    path("admin/", admin.site.urls),
    path("healthz", health, name="health"),
]
