from django.urls import include, path

from venire.annotation.pages import entry, images, leaving, rating

app_name = "annotation"

own_pages = [
    path("", rating.rate, name="rate"),
    path("after/<int:number>/", rating.ahead, name="ahead"),
    path("before/<int:number>/", rating.back, name="back"),
    path("images/<slug:key>/<slug:signature>", images.image, name="image"),
    path("help/", leaving.help_page, name="help"),
    path("finish/", leaving.finish, name="finish"),
    path("withdraw/", leaving.withdraw, name="withdraw"),
]

urlpatterns = [
    path("join/<slug:entry_key>/", entry.entry, name="entry"),
    path("join/as/<slug:secret>/", entry.personal, name="personal"),
    path("rate/<slug:pseudonym>/", include(own_pages)),
]
