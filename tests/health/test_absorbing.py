from tests.support import SKILL, skill_of


def test_many_sections_do_not_stall_a_merge(repo, run):
    shared = "".join(f"## Part {number}\n\nText\n\n" for number in range(10_000))
    repo.commit(
        "more",
        {
            SKILL: skill_of("dates", shared + "## Always\n\nAsk."),
            "skills/times/SKILL.md": skill_of("times", shared + "## Never\n\nAsk."),
        },
    )
    take, _ = run("retire", repo, "times", "--into", "dates").ok()["rounds"]
    run("keep", repo, take["id"], "--acknowledge").ok()
    assert repo.read(SKILL) == skill_of("dates", shared + "## Always\n\nAsk.\n\n## Never\n\nAsk.")
