import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import venire.annotation.models.people
import venire.annotation.models.studies


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Annotator",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "pseudonym",
                    models.CharField(
                        default=venire.annotation.models.people.new_pseudonym, max_length=200
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        default=venire.annotation.models.studies.new_secret,
                        editable=False,
                        max_length=64,
                        unique=True,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("browser", "Browser"),
                            ("imported", "Imported"),
                            ("simulated", "Simulated"),
                        ],
                        default="browser",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("consent_version", models.CharField(blank=True, max_length=64)),
                ("screening", models.JSONField(blank=True, null=True)),
                ("questionnaire", models.JSONField(blank=True, null=True)),
                ("has_read_instructions", models.BooleanField(default=False)),
                ("screens_given", models.PositiveIntegerField(default=0)),
                ("items_given", models.PositiveIntegerField(default=0)),
                ("checks_given", models.PositiveIntegerField(default=0)),
                (
                    "screens_answered",
                    models.PositiveIntegerField(default=0, help_text="Practice aside."),
                ),
                (
                    "window_start",
                    models.BigIntegerField(
                        default=0,
                        help_text="The position of the first open item that they had not seen.",
                    ),
                ),
                ("rated_count", models.PositiveIntegerField(default=0)),
                (
                    "rested_after",
                    models.PositiveIntegerField(
                        default=0, help_text="Screens before the last break."
                    ),
                ),
                ("promised_bonus", models.DecimalField(decimal_places=4, default=0, max_digits=8)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("complete", "Complete"),
                            ("stopped", "Stopped"),
                            ("screened_out", "Screened Out"),
                            ("no_consent", "No Consent"),
                        ],
                        max_length=20,
                    ),
                ),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("excluded_at", models.DateTimeField(blank=True, null=True)),
                ("exclusion_reason", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="FormVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("questions_json", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("group", models.TextField(blank=True)),
                (
                    "texts",
                    models.JSONField(
                        default=dict, help_text="Prompt and responses, each by language."
                    ),
                ),
                ("images_json", models.JSONField(default=list, verbose_name="images")),
                (
                    "image_files",
                    models.JSONField(default=list, help_text="As the item table named them."),
                ),
                ("metadata", models.JSONField(default=dict)),
                (
                    "in_study_file",
                    models.BooleanField(default=True, help_text="Loading leaves the others alone."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                (
                    "entry_key",
                    models.CharField(
                        default=venire.annotation.models.studies.new_secret,
                        max_length=32,
                        unique=True,
                    ),
                ),
                (
                    "item_count",
                    models.PositiveIntegerField(
                        default=0, help_text="The items that it is to rate."
                    ),
                ),
                ("withdrawn_count", models.PositiveIntegerField(default=0)),
                (
                    "colour",
                    models.PositiveIntegerField(
                        default=0, help_text="Its place in the palette, for good."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("pilot", "Pilot"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "pilot_items",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Until it opens in full, only so many items are given out.",
                    ),
                ),
                ("spec_json", models.TextField(verbose_name="study file, as loaded")),
                (
                    "judge_files",
                    models.JSONField(default=dict, help_text="Templates and notes, by path."),
                ),
                ("item_count", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revised_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "verbose_name_plural": "studies",
            },
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("item", "Item"),
                            ("practice", "Practice"),
                            ("attention", "Attention"),
                            ("gold", "Gold"),
                            ("repeat", "Repeat"),
                        ],
                        default="item",
                        max_length=10,
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(
                        help_text="In the order that the annotator was given."
                    ),
                ),
                (
                    "place",
                    models.PositiveIntegerField(
                        default=1,
                        help_text="The number on the screen. Practice has a count of its own.",
                    ),
                ),
                (
                    "swapped",
                    models.BooleanField(help_text="Whether response_b was shown first.", null=True),
                ),
                ("problem", models.TextField(blank=True, help_text="What the annotator reported.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("leased", "Leased"),
                            ("expired", "Expired"),
                            ("done", "Done"),
                            ("skipped", "Skipped"),
                        ],
                        default="leased",
                        max_length=10,
                    ),
                ),
                ("leased_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotation.annotator",
                    ),
                ),
                (
                    "form_version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.formversion",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CheckAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answers", models.JSONField()),
                ("submission", models.CharField(blank=True, max_length=40)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="check_answers",
                        to="annotation.assignment",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="annotator",
            name="pool",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="annotators",
                to="annotation.pool",
            ),
        ),
        migrations.CreateModel(
            name="Slot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "position",
                    models.BigIntegerField(help_text="In the order that all pools work through."),
                ),
                (
                    "quota",
                    models.PositiveIntegerField(
                        help_text="Zero for an item that the pool is not to rate."
                    ),
                ),
                (
                    "extra_for",
                    models.CharField(
                        blank=True,
                        help_text="In the second slot of a contested item, the question that it was picked for.",
                        max_length=200,
                    ),
                ),
                (
                    "picked_by",
                    models.JSONField(blank=True, help_text="The gap that it had then.", null=True),
                ),
                (
                    "free",
                    models.PositiveIntegerField(help_text="The database refuses to go below zero."),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="slots",
                        to="annotation.item",
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="slots",
                        to="annotation.pool",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Norm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("question", models.CharField(max_length=200)),
                ("mean", models.FloatField()),
                ("sd", models.FloatField(blank=True, null=True)),
                ("n", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "slot",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="norms",
                        to="annotation.slot",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="slot",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="annotation.slot",
            ),
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answers", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("counted", "Counted"),
                            ("surplus", "Surplus"),
                            ("excluded", "Excluded"),
                            ("superseded", "Superseded"),
                        ],
                        default="counted",
                        max_length=10,
                    ),
                ),
                (
                    "language",
                    models.CharField(blank=True, help_text="The language shown.", max_length=40),
                ),
                (
                    "swapped",
                    models.BooleanField(help_text="Whether response_b was shown first.", null=True),
                ),
                (
                    "submission",
                    models.CharField(blank=True, help_text="Recognises a retry.", max_length=40),
                ),
                ("seconds", models.FloatField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ratings",
                        to="annotation.annotator",
                    ),
                ),
                (
                    "form_version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotation.formversion",
                    ),
                ),
                (
                    "slot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ratings",
                        to="annotation.slot",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ratings",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="pool",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="pools",
                to="annotation.study",
            ),
        ),
        migrations.CreateModel(
            name="PanelIdentity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("panel", models.TextField()),
                ("panel_id", models.CharField(max_length=200)),
                ("parameters", models.JSONField(default=dict)),
                (
                    "annotator",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identity",
                        to="annotation.annotator",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "panel identities",
            },
        ),
        migrations.AddField(
            model_name="item",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="items",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="formversion",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="forms",
                to="annotation.study",
            ),
        ),
        migrations.CreateModel(
            name="ConsentText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.CharField(max_length=64)),
                ("text", models.JSONField()),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consent_texts",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("language", models.CharField(max_length=40)),
                ("given_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="annotation.annotator",
                    ),
                ),
                (
                    "text",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="annotation.consenttext",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("annotator", "text"), name="one_consent")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(fields=("pool", "pseudonym"), name="pseudonym"),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("excluded_at__isnull", True),
                    models.Q(("exclusion_reason", ""), _negated=True),
                    _connector="OR",
                ),
                name="exclusion_has_reason",
            ),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(
                condition=models.Q(("free__gt", 0)), fields=["pool", "position"], name="open_slots"
            ),
        ),
        migrations.AddConstraint(
            model_name="slot",
            constraint=models.UniqueConstraint(
                fields=("pool", "item", "extra_for"), name="one_slot"
            ),
        ),
        migrations.AddConstraint(
            model_name="norm",
            constraint=models.UniqueConstraint(fields=("slot", "question"), name="one_norm"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["state", "expires_at"], name="leases_by_expiry"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["annotator", "state"], name="assignments_by_state"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("problem", ""), _negated=True),
                fields=["annotator"],
                name="reported_problems",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("annotator", "item", "kind"), name="seen_once"
            ),
        ),
        migrations.AddIndex(
            model_name="rating",
            index=models.Index(fields=["study", "id"], name="ratings_in_order"),
        ),
        migrations.AddIndex(
            model_name="rating",
            index=models.Index(
                condition=models.Q(("status", "counted"), _negated=True),
                fields=["study", "status", "slot"],
                name="uncounted_ratings",
            ),
        ),
        migrations.AddConstraint(
            model_name="rating",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "superseded"), _negated=True),
                fields=("annotator", "slot"),
                name="one_rating",
            ),
        ),
        migrations.AddConstraint(
            model_name="pool",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="pool_name"),
        ),
        migrations.AddConstraint(
            model_name="panelidentity",
            constraint=models.UniqueConstraint(
                fields=("study", "panel", "panel_id"), name="one_pool_a_person"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="item_name"),
        ),
        migrations.AddConstraint(
            model_name="formversion",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="form_number"),
        ),
        migrations.AddConstraint(
            model_name="consenttext",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="consent_version"),
        ),
    ]
