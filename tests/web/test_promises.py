"""Promises that the pages keep, whichever of them shows the evidence."""

import json
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from skillreview.jobs import round_scores
from skillreview.models import Issue, LogRow, Round
from tests.support import ISSUES, SKILL, issue, log, log_row
from tests.web.test_review import MARKUP

ESCAPED = "&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;{{ 7|add:7 }}"


def figures(page):
    found = re.findall(r'<script type="application/json">(.*?)</script>', page)
    return [json.loads(text) for text in found]


def test_a_total_that_falls_leaves_the_advice_as_the_votes_gave_it(site, repo):
    commit = repo.commit("worse", {SKILL: "No frontmatter."})
    site.work()
    round_scores.score_all(site.repository)
    row = log_row(commit, "79", note="3-0 better").replace("\t-\t", "\t87\t")
    repo.write({"results.tsv": log(row)})
    key, round = site.key(commit), site.repository.rounds.get()
    assert round.static_after < round.static_before
    assert (round.advice, "Advice: keep" in site.text(f"rounds/{key}/")) == ("keep", True)


def test_the_radar_draws_nothing_across_an_unmeasured_dimension(site):
    site.work()
    ((area, outline),) = (figure["data"] for figure in figures(site.text(site.skill)))
    unmeasured = outline["theta"][outline["r"].index(None)]
    assert outline["connectgaps"] is False
    assert set(outline["theta"]) - set(area["theta"]) == {unmeasured}


def test_an_issues_text_is_shown_as_typed_wherever_it_appears(site, repo):
    texts = dict.fromkeys(("expected", "root_cause", "source", "eval_id"), MARKUP)
    again = [{"date": MARKUP, "symptom": MARKUP}]
    repo.commit("Log", {ISSUES: issue(MARKUP, status=MARKUP, seen_again=again, **texts)})
    site.work()
    id = Issue.objects.get().pk
    for path in (
        "",
        "issues/",
        f"issues/{id}/",
        f"{site.skill}case/edit/?issue={id}",
        f"{site.skill}edit/?issue={id}",
    ):
        page = site.text(path)
        assert (path, ESCAPED in page, "<img src=x" in page) == (path, True, False)


def test_chart_labels_are_shown_as_typed_on_the_page_and_in_the_export(site, repo):
    commit = repo.commit(MARKUP, {SKILL: repo.edited(1, "New.")})
    results = f"skill\tversion\teval_id\tpass\ndates\t{MARKUP}\ta\tpass\n"
    repo.commit("Log", {"results.tsv": log(log_row(commit, "81")), "eval-results.tsv": results})
    site.work()
    for path in ("trends/", "trends/report.html"):
        page = site.text(path)
        drawn = [json.dumps(figure) for figure in figures(page)]
        # Plotly reads tags in a label, so it must get entities even inside the JSON.
        assert sum(ESCAPED in figure for figure in drawn) == 2
        assert "<img src=x" not in page + "".join(drawn)


def test_ten_thousand_rounds_and_log_rows_make_no_list_longer(site, repo):
    def grow_to(count):
        for first, unique in ((Round.objects.first(), "key"), (LogRow.objects.first(), "line")):
            model, copies = type(first), []
            values = model.objects.filter(pk=first.pk).values().get() | {"id": None}
            for number in range(model.objects.count(), count):
                copies.append(model(**values | {unique: 100_000 + number}))
            model.objects.bulk_create(copies)

    def cost(path):
        site.get(path)  # on a shared database, a first visit costs more
        with CaptureQueriesContext(connection) as queries:
            page = site.text(path)
        return len(queries), page.count("/rounds/"), page.count("results.tsv:")

    repo.round(3)
    repo.commit("Log", {"results.tsv": log(log_row("HEAD", "70", status="baseline"))})
    site.work()
    paths = ("", f"{site.skill}?tab=history")
    grow_to(120)
    few = list(map(cost, paths))
    grow_to(10_000)
    assert list(map(cost, paths)) == few


def test_decided_rounds_step_by_the_same_keys_as_waiting_ones(site, repo):
    keys = [site.key(repo.round(step)) for step in (3, 9, 15)]
    for key, verdict in zip(keys, ("keep", "revert", "keep"), strict=True):
        site.land("decide/", round=key, verdict=verdict)
    page = site.text(f"rounds/{keys[1]}/")
    links = re.findall(r'href="[^"]*/rounds/(\w+)/[^"]*" data-key="([jk])"', page)
    assert links == [(keys[2], "k"), (keys[0], "j")]


def test_committing_an_issue_file_leaves_other_work_as_it_was(site, repo):
    repo.commit("More", {"a.txt": "a\n"})
    repo.write({"README.md": "staged\n"})
    repo.git("add", "README.md")
    repo.write({"a.txt": "unstaged\n", "new.txt": "untracked\n"})
    head, status = repo.head, repo.status
    repo.write({ISSUES: issue("new")})
    site.work()
    site.land("issues/publish/", file=ISSUES)
    assert (repo.git("diff", "--name-only", head, "HEAD"), repo.status) == (ISSUES, status)
