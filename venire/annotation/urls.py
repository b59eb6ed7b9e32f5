from django.urls import path

from venire.annotation.pages import entry, rating

app_name = "annotation"

urlpatterns = [
    path("join/<slug:entry_key>/", entry.entry, name="entry"),
    path("rate/<slug:pseudonym>/", rating.rate, name="rate"),
    path("rate/<slug:pseudonym>/images/<int:assignment>/<int:index>", rating.image, name="image"),
    path("rate/<slug:pseudonym>/finish/", rating.finish, name="finish"),
]
