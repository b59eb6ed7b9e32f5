from django.apps import AppConfig


class PlatformConfig(AppConfig):
    name = "venire.platform"
    verbose_name = "Access"

    def ready(self) -> None:
        from venire.platform.celery import app

        app.set_default()  # tasks are queued from web threads too
