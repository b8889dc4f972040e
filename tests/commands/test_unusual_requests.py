import pytest

from skillreview.actions.operations import set_notice_url
from skillreview.actions.rounds import supply_votes
from skillreview.commands.setup import open_repository
from skillreview.formats.log_cells import tally
from skillreview.messages import BadInput
from skillreview.models import Round
from tests.support import EVALS, evals, holds_step


def test_submitting_again_keeps_the_votes_against_it(repo, run, tmp_path):
    (new := tmp_path / "SKILL.md").write_text(repo.edited(1, "Step 1 is worse."))
    run("submit", repo, "dates", "--from", new).ok()
    supply_votes(Round.objects.get(), tally("3-0 worse"), "agent")
    again = run("submit", repo, "dates", "--from", new, "--problem", "Vague").ok()
    assert (again["advice"], again["votes"]["worse"]) == ("revert", 3)


@pytest.mark.parametrize("command", [["x" * 300], ["echo", "x" * 200_000]], ids=["name", "word"])
def test_a_command_too_long_to_start_spoils_no_other_case(repo, run, command):
    case = {"id": "long", "command": command, "checks": [{"contains": "x"}]}
    repo.commit("cases", {EVALS: evals(case, holds_step(1))})
    graded = run("grade", repo, "--allow-unsandboxed-scripts")
    assert [case["result"] for case in graded.data["cases"]] == ["error", "pass"]


def test_a_notice_address_needs_a_host_that_can_be_looked_up(repo, db, home):
    with pytest.raises(BadInput):
        set_notice_url(open_repository(repo.path), "https://chat..example.invalid/hook")
