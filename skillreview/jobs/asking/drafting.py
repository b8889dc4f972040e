"""Has a model draft a case for an issue. A person edits it, and decides whether it is added."""

from skillreview.formats.text import as_text
from skillreview.jobs.asking import gateway
from skillreview.library import evidence
from skillreview.library.snapshot import Revision
from skillreview.llm import case_questions
from skillreview.llm.answers import DraftedCase
from skillreview.messages import Refused, say
from skillreview.models import Call, Task


def run(task: Task) -> None:
    assert task.skill is not None
    issue = task.issue
    with task.repository.mirror.objects() as objects:
        skill = Revision(objects, task.repository.tip).skill(task.skill.path)
        if issue is None or skill.file_name is None:
            raise Refused(say("The issue or its skill is no longer there."))
        text = evidence.text_of(skill, skill.file_name)

    def store(answer: DraftedCase, call: Call) -> None:
        Task.objects.filter(pk=task.pk).update(
            details=task.details | {"answer": answer.model_dump()}
        )

    if "answer" not in task.details:
        about = {"symptom": issue.symptom} | {
            key: issue.fields.get(key) for key in ("expected", "root_cause")
        }
        gateway.ask(task, task.model, case_questions.drafting(text, as_text(about)), store)
