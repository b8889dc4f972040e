"""Work that ends while its page is drawn is shown, since that page will not ask again."""

from django.db import connection

from skillreview.jobs.asking import work_off
from skillreview.models import Purpose, Study, Task


def ending_before_the_tasks_are_read(finish):
    waiting = [finish]

    def wrapper(execute, sql, *rest):
        if 'FROM "skillreview_task"' in sql and waiting:
            waiting.pop()()
        return execute(sql, *rest)

    return connection.execute_wrapper(wrapper)


def test_a_study(site, repo):
    key, repository = site.key(repo.round(3, "Drafted")), site.repository
    study = repository.studies.create(kind=Study.Kind.NEW_SKILL, commit=repo.head, options={})
    repository.tasks.create(purpose=Purpose.RUN, study=study)

    def finish():
        repository.studies.update(result={"rounds": [key]})
        repository.tasks.update(status=Task.Status.DONE)

    with ending_before_the_tasks_are_read(finish):
        assert f"rounds/{key}/" in site.text(f"health/studies/{study.pk}/")


def test_a_panel(site, repo, model):
    votes = f"rounds/{site.key(repo.round(3))}/votes/"
    site.post(votes)
    with ending_before_the_tasks_are_read(lambda: work_off(Task.objects.all())):
        page = site.get(votes)
    assert page.context["judges"] and not page.context["is_running"]
