from django.urls import path
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularAPIView

from venire.analytics.table_names import TABLE_NAMES
from venire.platform.api.predict import PredictView
from venire.platform.api.views import StudiesView, table_view

app_name = "api"

urlpatterns = [
    path(
        "schema/", SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer]), name="schema"
    ),
    path("studies/", StudiesView.as_view(), name="studies"),
    path("studies/<name:name>/predict/", PredictView.as_view(), name="predict"),
    *(
        path(f"studies/<name:name>/{table}/", table_view(table), name=table)
        for table in TABLE_NAMES
    ),
]
