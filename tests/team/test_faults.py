"""Real workers, PostgreSQL and Redis. Whatever breaks, nothing is lost and nothing lands twice."""

import json
import re
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.support import SKILL, git_with, wait_until


@pytest.fixture
def pushed(repo, cluster):
    def pushed(step):
        repo.git("pull", "-q", "--rebase", "origin", "main")
        commit = repo.round(step)
        repo.git("push", "-q", "origin", "main")
        return cluster.key(commit)

    return pushed


def releases(remote):
    return [
        line
        for line in remote.git("log", "--reverse", "--format=%s by %an").split("\n")
        if line.startswith("Release")
    ]


def decisions(remote, key):
    return json.loads(remote.git("show", f"main:.skillreview/rounds/{key}.json"))["decisions"]


def test_two_reviewers_and_an_agent_work_through_every_outage(
    cluster, postgres, broker, remote, repo, pushed, tmp_path
):
    for machine in ("one", "two"):
        cluster.worker(machine)
    first, second = cluster.reviewer("first"), cluster.reviewer("second")
    key = pushed(1)
    token = cluster.run(
        "token", "skills", "night", *("--scope=read", "--scope=submit", "--scope=vote")
    ).ok()["token"]
    agent, api = cluster.visitor(), "/api/v1/repositories/skills"
    agent.headers["Authorization"] = f"Bearer {token}"

    broker.flush()
    first.decide(key, "keep")
    cluster.settle()

    read = agent.get(f"{api}/skill", params={"skill": "dates"}).json()
    text = read["files"]["SKILL.md"].replace("Step 2 does", "Step 2 now does")
    made = agent.post(
        f"{api}/rounds",
        json={
            "skill": "dates",
            "base": read["commit"],
            "files": {"SKILL.md": text},
            "problem": "Vague",
        },
    )
    cluster.settle()
    submitted = agent.get(f"{api}/submissions/{made.json()['id']}").json()["round"]["id"]
    assert (
        agent.put(f"{api}/rounds/{submitted}/votes", json={"better": 3, "worse": 0}).json()[
            "advice"
        ]
        == "keep"
    )
    for machine in ("web", "one", "two"):
        shutil.rmtree(tmp_path / machine / "mirrors", ignore_errors=True)
    page = second.read(f"{second.root}rounds/{submitted}/").text
    assert ("<ins>now" in page, "Supplied by night (agent)" in page) == (True, True)
    broker.stop()
    second.decide(submitted, "keep")
    assert agent.get("/health").json()["broker"] is False
    broker.start()
    cluster.settle()

    key = pushed(3)
    remote.path.rename(away := remote.path.with_name("away"))
    first.decide(key, "keep")
    wait_until(lambda: "cannot be reached" in first.read(first.root).text)
    postgres.stop()
    assert agent.get("/health").status_code == 503
    postgres.start()
    away.rename(remote.path)
    cluster.settle()

    assert releases(remote) == [
        "Release dates 1.0.1 by first",
        "Release dates 1.0.2 by second",
        "Release dates 1.0.3 by first",
    ]
    assert remote.git("log", "-1", "--format=%an", "--grep=^Fix: Vague") == "night (agent)"
    assert decisions(remote, submitted)[0]["votes"]["source"] == "supplied"
    assert "Step 2 now does" in remote.git("show", f"main:{SKILL}")
    assert cluster.run("doctor").status == 0


def test_a_worker_killed_at_each_step_of_landing(cluster, remote, pushed, tmp_path):
    cluster.worker("reader", "--queue=sync")
    steps = [
        ("ls-remote", "after"),
        ("fast-import", "before"),
        ("fast-import", "after"),
        ("push", "before"),
        ("push", "after"),
    ]
    for number, (command, when) in enumerate(steps, 1):
        key = pushed(number)
        path = git_with(tmp_path / f"git-{number}", command, when, "kill -9 $PPID; exit 1")
        doomed = cluster.worker("doomed", "--queue=land", PATH=path)
        cluster.owner.decide(key, "keep")
        assert doomed.wait(30) == -9
        heir = cluster.worker("heir", "--queue=land")
        cluster.settle()
        heir.kill()
        assert (len(decisions(remote, key)), len(releases(remote))) == (1, number)


@pytest.mark.parametrize("fault", ["a push", "the database"])
def test_a_fault_in_mid_landing(cluster, postgres, remote, repo, pushed, tmp_path, fault):
    paused, go_on = tmp_path / "paused", tmp_path / "go-on"
    path = git_with(
        tmp_path / "git",
        "push",
        "before",
        f"touch '{paused}'; until [ -e '{go_on}' ]; do sleep 0.05; done",
    )
    for machine in ("one", "two"):
        cluster.worker(machine, PATH=path)
    cluster.owner.decide(key := pushed(1), "keep")
    wait_until(paused.exists)
    if fault == "a push":
        repo.commit("teammate", {"README.md": "More\n"})
        repo.git("push", "-q", "origin", "main")
    else:
        postgres.stop()
        postgres.start()
    go_on.touch()
    cluster.settle()
    assert (len(decisions(remote, key)), len(releases(remote))) == (1, 1)
    assert remote.git("rev-parse", "main^") == repo.head
    assert cluster.column("SELECT state FROM skillreview_round") == ["kept"]


def test_ten_reviewers_on_one_round(cluster, remote, pushed):
    for machine in ("one", "two"):
        cluster.worker(machine)
    key, seen_at = pushed(1), datetime.now(UTC).isoformat()
    with ThreadPoolExecutor(10) as pool:
        people = list(pool.map(cluster.reviewer, [f"person{n}" for n in range(10)]))
        answers = list(
            pool.map(lambda n: people[n].decide(key, ("keep", "revert")[n % 2], seen_at), range(10))
        )
    cluster.settle()
    [decision] = decisions(remote, key)
    told = [
        re.findall(r"(\w+) was first", answer.text)
        for answer in answers
        if answer.status_code == 409
    ]
    assert told == [[decision["reviewer"]]] * 5


def test_a_killed_server_leaves_no_process_on_its_port(cluster):
    port = cluster.owner.base_url.port
    cluster.run("serve", "--port", port).fails(1, f"Port {port} cannot be used: Address already")
    cluster.processes[0].kill()

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) != 0

    wait_until(is_closed)
