from django.urls import include, path
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularAPIView

from venire.platform.api.studies import StudiesView

app_name = "api"

# Each of these modules has the routes of its subject within a study.
SUBJECTS = (
    *("progress", "setup", "team", "jobs", "crowd", "judges", "items", "tables", "reports"),
    *("writing", "taxonomy", "benchmark", "releases", "predict"),
)

urlpatterns = [
    path(
        "schema/", SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer]), name="schema"
    ),
    path("studies/", StudiesView.as_view(), name="studies"),
    *(path("studies/<name:name>/", include(f"{__package__}.{subject}")) for subject in SUBJECTS),
]
