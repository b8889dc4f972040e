import pytest

from tests.support import EVALS, FOLDER, evals


@pytest.fixture
def cases(repo):
    """Commits cases, with files by their path in the skill."""

    def cases(*listed, files={}):  # noqa: B006
        return repo.commit(
            "Add cases",
            {EVALS: evals(*listed)} | {f"{FOLDER}/{name}": text for name, text in files.items()},
        )

    return cases


@pytest.fixture
def grade(repo, run):
    """Each case's result and message, by its id."""

    def grade(*options, status=0):
        outcome = run("grade", repo, *options)
        assert outcome.status == status, outcome.text
        return {case["id"]: (case["result"], case["message"]) for case in outcome.data["cases"]}

    return grade
