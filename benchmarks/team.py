"""A server and workers on PostgreSQL and Redis, all on this machine, against a bare remote.

python -m benchmarks.team REPO
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.timing import git, report
from tests.model_server import ModelServer
from tests.services import Postgres, Redis
from tests.support import wait_until
from tests.team.cluster import Cluster, Visitor

REVIEWERS = 50
SECONDS = 40
SECONDS_TO_READ = 6  # on average, between one reviewer's pages
SECONDS_BETWEEN_POLLS = 2
DECISIONS = 200
JUDGED = 96
CALLS = 8
ROOT = "/r/skills/"


def browse(cluster: Cluster, people: list[Visitor]) -> None:
    rounds = cluster.column("SELECT key FROM skillreview_round WHERE state = 'review'")
    skills = cluster.column("SELECT id FROM skillreview_skill WHERE is_present")
    [revision] = cluster.column("SELECT revision FROM skillreview_repository")
    times, errors, end = list[float](), list[int](), time.monotonic() + SECONDS

    def work(number: int) -> None:
        chance = random.Random(number)
        time.sleep(chance.uniform(0, SECONDS_BETWEEN_POLLS))
        while time.monotonic() < end:
            is_page = chance.random() < SECONDS_BETWEEN_POLLS / SECONDS_TO_READ
            pages = ["", "library/", "issues/", f"skills/{chance.choice(skills)}/"]
            page = chance.choice([*pages, *[f"rounds/{chance.choice(rounds)}/"] * 4])
            start = time.perf_counter()
            answer = people[number].get(
                ROOT + (page if is_page else f"status/?revision={revision}")
            )
            times.extend([1000 * (time.perf_counter() - start)] * is_page)
            errors.extend([answer.status_code] * answer.is_error)
            time.sleep(SECONDS_BETWEEN_POLLS)

    with ThreadPoolExecutor(REVIEWERS) as pool:
        list(pool.map(work, range(REVIEWERS)))
    report(
        f"{REVIEWERS} reviewers, {len(times)} pages",
        f"median {median(times):.0f} ms, 95th percentile {quantiles(times, n=20)[-1]:.0f} "
        f"ms, {len(errors)} errors",
    )


def decide(cluster: Cluster, people: list[Visitor]) -> None:
    keys = cluster.column(
        "SELECT DISTINCT ON (skill_id) key FROM skillreview_round "
        f"WHERE state = 'review' ORDER BY skill_id, position DESC LIMIT {DECISIONS}"
    )
    start = time.perf_counter()
    with ThreadPoolExecutor(REVIEWERS) as pool:
        list(pool.map(lambda n: people[n % REVIEWERS].decide(keys[n], "keep"), range(len(keys))))
    cluster.settle(600)
    kept = cluster.column("SELECT 1 FROM skillreview_round WHERE state = 'kept'")
    report(
        f"{len(keys)} keeps at once", f"{len(kept)} landed in {time.perf_counter() - start:.1f} s"
    )


def judge(cluster: Cluster, workers: int) -> None:
    keys = cluster.column(
        "SELECT DISTINCT ON (skill_id) key FROM skillreview_round r WHERE state = "
        "'review' AND panel_data IS NULL "
        f"ORDER BY skill_id, position LIMIT {JUDGED}"
    )
    calls = "SELECT count(*) FROM skillreview_call"
    [before], pending = (
        cluster.column(calls),
        "SELECT 1 FROM skillreview_task WHERE status = 'pending'",
    )
    cluster.owner.submit(f"{ROOT}judge/", round=keys, confirmed="1")
    start = time.perf_counter()
    while cluster.column(pending):
        time.sleep(0.25)
    seconds, made = time.perf_counter() - start, cluster.column(calls)[0] - before
    report(
        f"Judging at 1 s a call, workers: {workers}",
        f"{made} calls in {seconds:.1f} s, {made / seconds:.1f} a second",
    )


def main(folder: Path, model: ModelServer, postgres: Postgres, broker: Redis) -> None:
    remote = folder / "skills.git"
    git(Path(sys.argv[1]), "clone", "--quiet", "--bare", ".", str(remote))
    cluster = Cluster(folder, postgres.create(), broker.url, **model.environment)
    try:
        cluster.serve()
        queues = ("--queue=land", "--queue=sync", "--queue=ask", f"--calls={CALLS}")
        cluster.worker("one", *queues)
        start = time.perf_counter()
        cluster.owner.submit("/add/", path=remote.as_uri())
        while not cluster.column(
            "SELECT 1 FROM skillreview_repository WHERE synced_at IS NOT NULL"
        ):
            time.sleep(0.5)
        report("First sync", f"{time.perf_counter() - start:.1f} s")
        limits = {"daily_dollars": 10**5, "daily_tokens": 10**9, "daily_calls": 1, "at_once": 32}
        limits |= {"seconds": 300, "input_tokens": 10**6, "output_tokens": 8_000}
        cluster.owner.submit(f"{ROOT}settings/models/", backend="api", **limits)
        wait_until(lambda: list((folder / "web" / "mirrors").glob("*/edition")), 120)
        judge(cluster, 1)
        cluster.worker("two", *queues)
        wait_until(lambda: list((folder / "two" / "mirrors").glob("*/edition")), 120)
        judge(cluster, 2)
        with ThreadPoolExecutor(2) as pool:
            people = list(pool.map(cluster.reviewer, [f"person{n}" for n in range(REVIEWERS)]))
        browse(cluster, people)
        decide(cluster, people)
    finally:
        cluster.close()


print("| Measure | Result |\n|---|---|")
postgres, broker = Postgres(is_durable=True), Redis()
try:
    with TemporaryDirectory() as scratch, ModelServer() as model:
        model.seconds = 1
        main(Path(scratch), model, postgres, broker)
finally:
    postgres.close()
    broker.stop()
