from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('skillreview', '0005_issue_indexes_and_failures'),
    ]

    operations = [
        migrations.AddField(
            model_name='issue',
            name='editors',
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name='repository',
            name='is_listed',
            field=models.BooleanField(default=True),
        ),
    ]
