"""Has a model run one case, and grade its prose expectations."""

from pathlib import Path
from tempfile import TemporaryDirectory

from skillreview.formats import traces
from skillreview.formats.cases import Case
from skillreview.formats.text import as_text
from skillreview.formats.traces import Output
from skillreview.jobs.asking import gateway
from skillreview.jobs.grading import chains, free
from skillreview.jobs.grading.bench import Bench, file_text
from skillreview.library import evidence, scratch
from skillreview.library.exam import Pair, Sitting, opinion_key, sittings_of
from skillreview.llm import case_questions
from skillreview.llm.answers import Choice, Grade, Grades
from skillreview.llm.calls import CallFailed, Question
from skillreview.messages import Message, Refused, say, verbatim
from skillreview.method import gate
from skillreview.method.marks import Mark
from skillreview.method.optimising import BUDGETS
from skillreview.method.quotes import line_of
from skillreview.models import Call, ModelSettings, Opinion, Task, Trial
from skillreview.models.evals import PASTED
from skillreview.models.locks import named_lock
from skillreview.models.model_settings import Backend
from skillreview.reports.case_work import Order, needs_grade, runner_of
from skillreview.reports.ledger import Graded, Ledger
from skillreview.vcs.objects import Objects

_NEVER_ASKED = ("budget", "no_model", *BUDGETS)


def run(task: Task) -> None:
    order, repository = Order(**task.details["order"]), task.repository
    store = repository.mirror if order.in_mirror else repository.user_repository
    try:
        with Objects(store.git) as objects:
            for pair in order.pairs(objects):
                if pair.after.case.id == task.details["case"]:
                    sit(task, pair, order.repeats, confirms=bool(order.base))
    finally:
        if task.skill:
            task.skill.grade_soon()


def sit_all(task: Task, pairs: list[Pair], repeats: int = 1, *, confirms: bool = False) -> None:
    """With no model, only what is free. A case's own failure is stored, and the rest go on."""
    free.run_free(task.repository, sittings_of(pairs))
    for pair in pairs:
        is_paid = not pair.after.is_free or pair.after.case.asks_model
        if is_paid and not ModelSettings.load().missing:
            with gateway.optional():
                sit(task, pair, repeats, confirms=confirms)


def sit(task: Task, pair: Pair, repeats: int, *, confirms: bool) -> None:
    """A case that seems broken is repeated, until that is confirmed or it flips."""
    sittings = sittings_of([pair])
    for repeat in range(1, max(repeats, gate.REPEATS * confirms) + 1):
        if repeat > repeats:
            before, after = Ledger(task.repository, sittings).runs(pair)
            if not before or gate.change(before.standing, after.standing) != "unconfirmed":
                return
        for sitting in sittings:
            _sit_once(task, sitting, repeat)


def _sit_once(task: Task, sitting: Sitting, repeat: int) -> None:
    repository, settings = task.repository, ModelSettings.load()
    runner = runner_of(sitting, settings)
    if sitting.case.runs_commands and not repository.runs_scripts:
        return
    if not sitting.is_free:
        with named_lock(f"{sitting.source}-{sitting.output_key[:3]}"):
            same = repository.trials.filter(
                output_key=sitting.output_key, runner=runner, repeat=repeat
            )
            if not same.filter(error__isnull=True).exists():
                _run(task, sitting, settings, Trial.of(repository, sitting, runner, repeat))
    free.run_free(repository, [sitting], repeats=repeat)
    for name in (runner, PASTED):
        trial = repository.trials.filter(key=sitting.key, runner=name, repeat=repeat).first()
        with named_lock(f"subject-{trial.output_digest[:3] if trial else ''}"):
            for graded in Ledger(repository, [sitting]).run_by(sitting, name).repeats:
                if graded.trial == trial and needs_grade(graded, settings):
                    _grade(task, graded, settings)


def _run(task: Task, sitting: Sitting, settings: ModelSettings, trial: Trial) -> None:
    def store(answer: str | Choice, call: Call) -> None:
        if isinstance(answer, Choice):
            _store_choice(sitting, answer, trial)
        else:
            trial.set_output(traces.read(answer) if call.is_command else Output(as_text(answer)))
        trial.call = call
        free.save([trial])

    try:
        if sitting.source == "chain":
            trial.set_output(_follow(task, sitting, trial))
            free.save([trial])
            return
        with TemporaryDirectory() as folder:
            gateway.ask(task, settings.runner, _question(sitting, settings, Path(folder)), store)
    except Refused as error:
        if getattr(error, "code", "") not in _NEVER_ASKED:
            trial.error = error.message
            free.save([trial])
        raise


def _store_choice(sitting: Sitting, answer: Choice, trial: Trial) -> None:
    """The chosen skill is stored as the one tool that was called."""
    paths = [path for path, _, _ in sitting.catalogue] or [sitting.version.folder]
    if not 0 <= answer.skill <= len(paths):
        trial.error = say("The model chose a skill that is not on the list.")
        return
    chosen = paths[answer.skill - 1 : answer.skill] if answer.skill else []
    text = f"{'yes' if chosen == [sitting.version.folder] else 'no'}: {answer.explanation}"
    trial.set_output(Output(text, chosen if sitting.catalogue else None))


def _follow(task: Task, chain: Sitting, trial: Trial) -> Output:
    """Each step is a trial of its own, so a skill that is unchanged is not paid for again."""

    def produce(step: Sitting) -> Output:
        if step.is_free:
            return bench.produce(step)
        _sit_once(task, step, trial.repeat)
        found = task.repository.trials.get(key=step.key, runner=trial.runner, repeat=trial.repeat)
        if found.error:
            raise Refused(Message(*found.error))
        return found.output

    with Bench(task.repository) as bench:
        return chains.follow(chain, produce, bench.check)


def _question(sitting: Sitting, settings: ModelSettings, folder: Path) -> Question:
    case, skill, exam = sitting.case, sitting.version, sitting.exam
    if sitting.source == "routing":
        listed = [(name, about) for _, name, about in sitting.catalogue]
        return case_questions.routing(case.prompt, listed or [skill.introduction])
    reads_folder = settings.backend in (Backend.CLAUDE, Backend.COMMAND)
    shown = {
        name: path
        for name, path in evidence.loaded_files(skill).items()
        if not exam.is_yardstick(path)
    }
    loaded = {
        name: evidence.as_shown(name, evidence.text_of(skill, path))
        for name, path in shown.items()
        if sitting.with_skill and (name == evidence.SKILL_FILE or not reads_folder)
    }
    if settings.uses_api:
        return case_questions.running(
            case.prompt, loaded, {p: file_text(exam.skill, p) for p in case.inputs}
        )
    if missing := [path for path in case.inputs if path not in exam.skill.listing]:
        raise Refused(say("%(file)s is missing.", file=missing[0]))
    files = {
        p: e
        for p, e in skill.reviewed_files.items()
        if sitting.with_skill and not exam.is_yardstick(p)
    }
    files |= {path: exam.skill.listing[path] for path in case.inputs}
    # An agent would take hooks and servers from the dot files that it finds.
    scratch.write(folder, skill.objects, {p: e for p, e in files.items() if "/." not in f"/{p}"})
    inputs = {
        p: "(in your working directory)" if reads_folder else file_text(exam.skill, p)
        for p in case.inputs
    }
    return case_questions.running(case.prompt, loaded, inputs)._replace(folder=folder)


def _grade(task: Task, graded: Graded, settings: ModelSettings) -> None:
    case, trial = graded.case, graded.trial
    opinion = Opinion(
        repository=task.repository,
        key=opinion_key(case, trial.output_digest),
        by=settings.label(settings.grader),
        is_person=False,
        repeat=trial.repeat,
    )

    def store(answer: Grades, call: Call) -> None:
        opinion.marks_data, opinion.call = _marks(case, trial.text, answer), call
        opinion.save()

    try:
        gateway.ask(task, settings.grader, case_questions.grading(case, trial.text), store)
    except CallFailed as error:
        if error.code not in _NEVER_ASKED and graded.by_model is None:
            opinion.marks_data = [
                Mark("model", say("The written expectations"), "error", error.message)
            ]
            opinion.save()
        raise


def _marks(case: Case, output: str, answer: Grades) -> list[Mark]:
    grades = {grade.number: grade for grade in answer.grades}
    if sorted(grade.number for grade in answer.grades) != [*range(1, len(case.expectations) + 1)]:
        cause = say("The model did not grade each expectation once.")
        return [Mark("model", say("The written expectations"), "error", cause)]
    return [
        _mark(
            say("Must not: %(text)s", text=text) if is_forbidden else verbatim(text),
            grades[number],
            output,
        )
        for number, (text, is_forbidden) in enumerate(case.expectations, 1)
    ]


def _mark(claim: Message, grade: Grade, output: str) -> Mark:
    is_real = not grade.quote or grade.quote in output or line_of(grade.quote, output)
    if not is_real and grade.met:
        return Mark(
            "model", claim, "error", say("The model's evidence for a pass is not in the output.")
        )
    evidence = f" “{grade.quote}”" if grade.quote and is_real else ""
    return Mark(
        "model", claim, "pass" if grade.met else "fail", verbatim(grade.explanation + evidence)
    )
