from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analytics", "0002_summaries")]

    operations = [
        migrations.RunSQL("TRUNCATE analytics_savingsreport CASCADE", migrations.RunSQL.noop),
        migrations.AddField("saving", "headline", models.BooleanField(default=False), preserve_default=False),
        migrations.AddField("saving", "theme", models.TextField(default=""), preserve_default=False),
    ]
