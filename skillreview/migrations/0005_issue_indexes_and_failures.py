from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('skillreview', '0004_missing_skills_rank_last'),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='issue',
            name='triage_order',
        ),
        migrations.RemoveIndex(
            model_name='issue',
            name='skillreview_reposit_6e3f48_idx',
        ),
        migrations.AddField(
            model_name='skill',
            name='failures',
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name='skill',
            name='failures_digest',
            field=models.TextField(default=''),
        ),
        migrations.AlterField(
            model_name='issue',
            name='edited_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddIndex(
            model_name='issue',
            index=models.Index(fields=['repository', 'stage', 'rank', '-recurrence', 'day', 'id', 'line'], name='triage_order'),
        ),
        migrations.AddIndex(
            model_name='issue',
            index=models.Index(fields=['repository', 'source', 'line'], name='skillreview_reposit_1a941f_idx'),
        ),
        migrations.AddIndex(
            model_name='issue',
            index=models.Index(condition=models.Q(('edited_at__isnull', False)), fields=['repository', 'file'], name='unpublished'),
        ),
        migrations.AddIndex(
            model_name='skill',
            index=models.Index(condition=models.Q(('failures__gt', 0)), fields=['repository'], name='failing'),
        ),
    ]
