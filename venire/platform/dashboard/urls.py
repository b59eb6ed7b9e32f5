from django.urls import path

from venire.platform.dashboard import crowd, judges, views

app_name = "dashboard"

urlpatterns = [
    path("", views.studies, name="studies"),
    path("studies/<name:name>/", views.study, name="study"),
    path("studies/<name:name>/annotators/", crowd.annotators_page, name="annotators"),
    path("studies/<name:name>/pools/<name:pool>/exclusion/", crowd.exclusion, name="exclusion"),
    path("studies/<name:name>/pools/<name:pool>/invitations/", crowd.invitations, name="invite"),
    path("studies/<name:name>/pools/<name:pool>/pay/<slug:which>", crowd.payments, name="payments"),
    path("studies/<name:name>/extra/", crowd.extra_ratings, name="extra"),
    path("studies/<name:name>/report/", views.report, name="report"),
    path("studies/<name:name>/report.html", views.offline_report, name="offline-report"),
    path("studies/<name:name>/tables/<slug:table>.<slug:file_format>", views.table, name="table"),
    path("studies/<name:name>/judges/<name:judge>/", judges.control_judge, name="judge"),
]
