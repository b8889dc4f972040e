"""Has a model score one skill, unless it has scored this content before."""

from functools import partial

from skillreview.jobs.asking import gateway
from skillreview.library import evidence
from skillreview.library.snapshot import Revision
from skillreview.llm import questions
from skillreview.llm.answers import Marks
from skillreview.messages import Refused, say
from skillreview.method.quotes import line_of
from skillreview.models import Call, ModelScore, ModelSettings, Task
from skillreview.models.locks import named_lock


def run(task: Task) -> None:
    assert task.skill is not None
    with task.repository.mirror.objects() as objects:
        skill = Revision(objects, task.repository.tip).skill(task.skill.path)
        if skill.file_name is None:
            raise Refused(say("There is no SKILL.md here."))
        text = evidence.as_shown(evidence.SKILL_FILE, evidence.text_of(skill, skill.file_name))
        key, question = (
            evidence.score_key(skill),
            questions.scoring(text, evidence.listed_files(skill)),
        )
    with named_lock(f"subject-{key[:3]}"):
        asked = ModelSettings.load().label(task.model)
        if not ModelScore.objects.filter(key=key, asked=asked).exists():
            gateway.ask(task, task.model, question, partial(_store, key, asked, text))


def _store(key: str, asked: str, text: str, answer: Marks, call: Call) -> None:
    marks = answer.by_dimension()
    invented = [mark for mark in marks.values() if mark.quote and not line_of(mark.quote, text)]
    for mark in invented:
        mark.quote = ""
    score = ModelScore.objects.create(
        key=key,
        asked=asked,
        model=call.model,
        marks={str(dimension): mark.model_dump() for dimension, mark in marks.items()},
        invented_quotes=len(invented),
        call=call,
    )
    score.show()
