from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0006_trials_and_fresh_versions"),
    ]

    operations = [
        migrations.AddField(
            model_name="judgment",
            name="cost",
            field=models.FloatField(
                blank=True,
                help_text="Of its replies, in US dollars, even if they were reused.",
                null=True,
            ),
        ),
    ]
