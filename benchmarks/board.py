"""The board and `triage`, on issues that are made up here from the skills' own words."""

import json
import random
import re
from pathlib import Path
from statistics import median

from benchmarks.serving import serving
from benchmarks.timing import SKILLREVIEW, git, report, seconds

ISSUES = 5_000


def measure(repository: Path, home: Path) -> None:
    chance, skills = random.Random(1), sorted(repository.rglob("SKILL.md"))
    for _ in range(ISSUES):
        skill = chance.choice(skills)
        words = re.findall(r"\w{2,12}", skill.read_text("utf-8", "replace")[:20_000]) or ["none"]
        issue = {
            "date": f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
            "skill": skill.parent.relative_to(repository).as_posix(),
            "symptom": " ".join(chance.choices(words, k=12)),
            "severity": chance.choice(["high", "medium", "low"]),
            "source": chance.choice(["user_feedback", "session_retro"]),
            "converted_to_eval": chance.random() < 0.2,
            "status": chance.choice(["open", "open", "triaged", "fixed", "wontfix"]),
        }
        with skill.with_name("skill-issues.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(issue, ensure_ascii=False) + "\n")
    seconds([*SKILLREVIEW, "rounds", str(repository), "--state", "stale"], home)
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Issues")
    triage = [*SKILLREVIEW, "triage", str(repository), "--json"]
    first, later = seconds(triage, home), median(seconds(triage, home) for _ in range(5))
    report(f"`triage`, {ISSUES:,} issues", f"{later:.2f} s; {first:.2f} s when all are new")
    with serving(str(repository), home, "with issues") as server:
        ids = server.column("SELECT id FROM skillreview_issue WHERE stage = 'open'")
        token = re.findall(r'csrfmiddlewaretoken" value="(\w+)', server.fetch("issues/"))[0]
        server.time("Board", lambda: "issues/")
        server.time(
            "Board, searching", lambda: f"issues/?q={chance.choice(['the', 'use', 'file'])}"
        )
        server.time(
            "A column's next page",
            lambda: f"issues/column/open/?after=2.1.{chance.choice(ids)}.2026-06-01",
        )
        server.time("An issue", lambda: f"issues/{chance.choice(ids)}/")
        server.browser.addheaders.append(("HX-Request", "true"))
        form = {"stage": "triaged", "seen": "open", "csrfmiddlewaretoken": token}
        server.time("A move", lambda: f"issues/{ids.pop()}/move/", form)
