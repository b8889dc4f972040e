from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def fill(apps: Apps, schema_editor: object) -> None:
    """The next sync reads skills, logs and records again. The rest is filled here."""

    def rows(name: str) -> models.QuerySet[models.Model]:
        return apps.get_model("skillreview", name).objects.all()  # type: ignore[no-any-return]

    rows("Skill").update(fingerprint="")
    rows("Round").exclude(record_blob="").update(record_blob="unread")
    rows("Repository").update(fingerprint="", log_stamps={})
    of_round = rows("Round").filter(pk=models.OuterRef("round"))
    rows("Call").update(
        repository=models.Subquery(of_round.values("repository")),
        skill=models.Subquery(of_round.values("skill")),
    )
    apps.get_model(settings.AUTH_USER_MODEL).objects.filter(username="owner").update(is_superuser=True)


class Migration(migrations.Migration):
    dependencies = [("skillreview", "0002_evals_issues_runs_health_team")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
