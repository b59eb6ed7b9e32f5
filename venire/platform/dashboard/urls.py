from django.urls import include, path

from venire.platform.dashboard.progress import studies

app_name = "dashboard"

# Each of these modules has the routes of its subject within a study.
SUBJECTS = (
    *("progress", "setup", "team", "jobs", "crowd", "judges", "items", "tables", "reports"),
    *("writing", "taxonomy", "benchmark", "releases"),
)

urlpatterns = [
    path("", studies, name="studies"),
    *(path("studies/<name:name>/", include(f"{__package__}.{subject}")) for subject in SUBJECTS),
]
