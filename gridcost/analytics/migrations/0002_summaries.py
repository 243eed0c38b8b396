import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0002_bills"),
        ("accounts", "0004_single_sign_on"),
        ("analytics", "0001_initial"),
        ("jobs", "0002_list_indexes"),
    ]

    operations = [
        migrations.CreateModel(
            name="PricedDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
            ],
        ),
        migrations.CreateModel(
            name="Anomaly",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("team", models.TextField()),
                ("amount", models.BigIntegerField()),
                ("usual", models.BigIntegerField()),
                ("ordinary_day", models.DateField()),
                ("job", models.TextField()),
                ("job_amount", models.BigIntegerField()),
                ("component", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("day", "team"), name="anomaly_key", nulls_distinct=False)
                ],
            },
        ),
        migrations.CreateModel(
            name="Cohort",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("workload", models.TextField()),
                ("vendor", models.TextField()),
                ("model", models.TextField()),
                ("pool", models.TextField()),
                ("chips", models.FloatField()),
                ("precision", models.TextField()),
                (
                    "team",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="accounts.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunSummary",
            fields=[
                ("amount", models.BigIntegerField(default=0)),
                ("chip_hours", models.FloatField(default=0)),
                ("core_hours", models.FloatField(default=0)),
                ("measured_kwh", models.FloatField(default=0)),
                ("estimated_kwh", models.FloatField(default=0)),
                ("carbon_kg", models.FloatField(default=0)),
                ("egress_gib", models.FloatField(default=0)),
                ("unpriced_chip_hours", models.FloatField(default=0)),
                ("unpriced_kwh", models.FloatField(default=0)),
                ("unpriced_gib", models.FloatField(default=0)),
                ("unmetered_chip_hours", models.FloatField(default=0)),
                ("no_carbon_kwh", models.FloatField(default=0)),
                ("wall_seconds", models.FloatField()),
                ("epochs", models.BigIntegerField()),
                ("steps", models.FloatField()),
                ("samples", models.FloatField()),
                ("tokens", models.FloatField()),
                ("work_seconds", models.FloatField()),
                ("thermal_events", models.BigIntegerField()),
                ("watched_hours", models.FloatField()),
                ("productive", models.BigIntegerField()),
                ("start_up", models.BigIntegerField()),
                ("gaps", models.BigIntegerField()),
                ("lost", models.BigIntegerField()),
                ("throttling", models.BigIntegerField()),
                ("stalls", models.BigIntegerField()),
                ("egress", models.BigIntegerField()),
                (
                    "job",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="summary",
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("fingerprint", models.BigIntegerField()),
                ("day", models.DateField(db_index=True)),
                ("end", models.DateTimeField()),
                ("succeeded", models.BooleanField()),
                ("resized", models.BooleanField()),
                ("held_seconds", models.FloatField()),
                ("epochs_kwh", models.FloatField()),
                ("power_limit_watts", models.FloatField(null=True)),
                ("compute_cost", models.BigIntegerField()),
                ("power_cost", models.BigIntegerField()),
                ("rental_cost", models.BigIntegerField()),
                (
                    "cohort",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="analytics.cohort",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunTotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.BigIntegerField(default=0)),
                ("chip_hours", models.FloatField(default=0)),
                ("core_hours", models.FloatField(default=0)),
                ("measured_kwh", models.FloatField(default=0)),
                ("estimated_kwh", models.FloatField(default=0)),
                ("carbon_kg", models.FloatField(default=0)),
                ("egress_gib", models.FloatField(default=0)),
                ("unpriced_chip_hours", models.FloatField(default=0)),
                ("unpriced_kwh", models.FloatField(default=0)),
                ("unpriced_gib", models.FloatField(default=0)),
                ("unmetered_chip_hours", models.FloatField(default=0)),
                ("no_carbon_kwh", models.FloatField(default=0)),
                ("wall_seconds", models.FloatField()),
                ("epochs", models.BigIntegerField()),
                ("steps", models.FloatField()),
                ("samples", models.FloatField()),
                ("tokens", models.FloatField()),
                ("work_seconds", models.FloatField()),
                ("thermal_events", models.BigIntegerField()),
                ("watched_hours", models.FloatField()),
                ("productive", models.BigIntegerField()),
                ("start_up", models.BigIntegerField()),
                ("gaps", models.BigIntegerField()),
                ("lost", models.BigIntegerField()),
                ("throttling", models.BigIntegerField()),
                ("stalls", models.BigIntegerField()),
                ("egress", models.BigIntegerField()),
                ("grain", models.PositiveSmallIntegerField()),
                ("start", models.DateField()),
                ("runs", models.BigIntegerField()),
                ("succeeded", models.BigIntegerField()),
                ("progressed", models.BigIntegerField()),
                ("reported", models.BigIntegerField()),
                ("reported_seconds", models.FloatField()),
                ("watched", models.BigIntegerField()),
                ("training_hours", models.FloatField()),
                ("metered_runs", models.BigIntegerField()),
                ("metered_epochs", models.BigIntegerField()),
                ("metered_kwh", models.FloatField()),
                ("lacking", models.SmallIntegerField()),
                ("products", django.contrib.postgres.fields.ArrayField(base_field=models.FloatField(), size=None)),
                ("times", models.BinaryField()),
                (
                    "cohort",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="analytics.cohort",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavingsReport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateField()),
                ("end", models.DateField()),
                ("worked_out_at", models.DateTimeField(null=True)),
                ("fresh_until", models.DateTimeField(null=True)),
                ("found", models.PositiveIntegerField(default=0)),
                ("total", models.BigIntegerField(default=0)),
                ("cash", models.BigIntegerField(default=0)),
                ("assumed", models.BigIntegerField(default=0)),
                ("by_kind", models.JSONField(default=dict)),
                (
                    "team",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="accounts.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Saving",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.TextField()),
                ("subject", models.TextField()),
                ("amount", models.BigIntegerField()),
                ("cash", models.BigIntegerField()),
                ("evidence", models.TextField()),
                ("measured", models.BooleanField()),
                ("job", models.TextField()),
                ("team", models.TextField()),
                ("workload", models.TextField()),
                ("entries", models.JSONField()),
                ("overlaps", models.TextField()),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="savings",
                        to="analytics.savingsreport",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddConstraint(
            model_name="cohort",
            constraint=models.UniqueConstraint(
                fields=("workload", "vendor", "model", "pool", "chips", "precision", "team"),
                name="cohort_key",
                nulls_distinct=False,
            ),
        ),
        migrations.AddIndex(
            model_name="runsummary",
            index=models.Index(fields=["cohort", "day", "end"], name="run_summary_cohort"),
        ),
        migrations.AddIndex(
            model_name="runtotal",
            index=models.Index(fields=["grain", "start"], name="run_total_span"),
        ),
        migrations.AddConstraint(
            model_name="runtotal",
            constraint=models.UniqueConstraint(
                fields=("cohort", "grain", "start"), name="run_total_key", nulls_distinct=False
            ),
        ),
        # Whatever is already in the ledger waits to be summarised.
        migrations.RunSQL(
            "INSERT INTO analytics_pricedday (day) SELECT DISTINCT day FROM ledger_daytotal", migrations.RunSQL.noop
        ),
    ]
