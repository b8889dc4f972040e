from skillreview.formats import results_log
from skillreview.library.risks import StatedRisks
from tests.support import Repo, evals, holds_step, skill_text


def test_a_skill_is_found_by_its_name_however_its_file_is_spelt(tmp_path):
    Repo(tmp_path).write(
        {
            "folder/skill.md": skill_text("dates"),
            "folder/evals/evals.json": evals(holds_step(1, id="a", risk="low")),
        }
    )
    (row,) = results_log.read("skill\teval_id\tpass\ndates\ta\t0\n").rows
    assert StatedRisks(tmp_path / "folder/results.tsv").of(row) == "low"
