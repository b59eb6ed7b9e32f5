from django.urls import path

from venire.platform.operations.metrics import scrape

urlpatterns = [path("metrics", scrape, name="metrics")]
