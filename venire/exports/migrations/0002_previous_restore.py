from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("exports", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="restore",
            name="previous_at",
            field=models.DateTimeField(
                blank=True, help_text="When the backup's own database was restored.", null=True
            ),
        ),
    ]
