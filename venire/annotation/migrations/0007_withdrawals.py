from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0006_hidden_rows"),
    ]

    operations = [
        migrations.AddField(
            model_name="annotator",
            name="withdrawal",
            field=models.CharField(
                blank=True,
                choices=[("keep_pay", "Keep Pay"), ("give_up_pay", "Give Up Pay")],
                help_text="They are about to be erased.",
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(
                condition=models.Q(("withdrawal", ""), _negated=True),
                fields=["withdrawal"],
                name="withdrawals",
            ),
        ),
    ]
