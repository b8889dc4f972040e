from typing import NamedTuple

from skillreview.library.exam import Exam, Sitting
from skillreview.library.snapshot import Revision
from skillreview.messages import Refused, cannot_read, say
from skillreview.models import Study
from skillreview.vcs.objects import Objects


class Piece(NamedTuple):
    part: str  # the pieces of one part are one task
    sitting: Sitting
    repeats: int = 1


def exam_of(objects: Objects, study: Study) -> Exam:
    assert study.skill is not None
    exam = Exam(Revision(objects, study.commit).skill(study.skill.path))
    if exam.skill.assessment() is None:
        raise Refused(say("Its SKILL.md is gone, or cannot be read."))
    for problem in exam.problems:
        raise Refused(cannot_read(problem.place, problem.message))
    return exam
