import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.method import overlap
from tests.support import skill_of


def prose(seed, alphabet="abcdefghij", joint=" ", words=400):
    chance = random.Random(seed)
    return joint.join("".join(chance.choices(alphabet, k=4)) for _ in range(words))


@pytest.fixture
def audit(repo, run):
    def audit(**skills):
        repo.commit(
            "more", {f"s/{name}/SKILL.md": skill_of(name, *parts) for name, parts in skills.items()}
        )
        return run("audit", repo).ok()

    return audit


def pairs(found):
    return [([path[2:] for path in each["skills"]], each["kind"]) for each in found["overlaps"]]


@pytest.mark.parametrize(
    ("first", "second", "unrelated"),
    [
        (
            "Extract text and tables from PDF files. Use when the user has a PDF.",
            "Use when asked to extract tables or text from a PDF document, do not use for forms.",
            "Use when the user asks to resize images. For PDF files, text or tables, use a instead.",
        ),
        (
            "把会议录音整理成会议纪要，列出决议和待办。当用户需要时使用。",
            "根据会议录音生成会议纪要和待办事项。当用户需要时使用。",
            "审查采购合同的付款条款。当用户需要时使用。不适用于会议录音、会议纪要和待办。",
        ),
    ],
)
def test_competing_descriptions_are_found_and_stock_phrases_are_not(
    audit, first, second, unrelated
):
    found = audit(a=(prose(1), first), b=(prose(2), second), c=(prose(3), unrelated))
    assert pairs(found) == [(["a", "b"], "competes")]
    marks = overlap.marked(first, second)
    assert "".join(text for text, _ in marks) == first
    assert {"tables", "会议录音"} & {text for text, is_shared in marks if is_shared}


@pytest.mark.parametrize("style", [{}, {"alphabet": "天地玄黄宇宙洪荒日月盈昃", "joint": "，"}])
def test_a_near_copy_is_found_whatever_its_description(audit, style):
    text = prose(1, **style)
    found = audit(
        a=(text, "Apples"),
        b=(text[:-200] + "\r\nA new end.", "Boats"),
        c=(prose(2, **style), "Cats"),
    )
    assert pairs(found) == [(["a", "b"], "copy")]
    assert 0.75 < found["overlaps"][0]["similarity"] < 1


def test_a_large_family_is_listed_against_one_member(audit):
    found = audit(
        **{f"c{n:02}": (prose(1) + f" {n}", "Sorts red green and blue socks") for n in range(60)}
    )
    assert sorted(pairs(found)) == [(["c00", f"c{n:02}"], "copy") for n in range(1, 60)]


def test_skills_with_no_text_are_not_alike(audit):
    assert audit(a=("", ""), b=("", ""))["overlaps"] == []


def test_names_references_and_cost(repo, audit):
    repo.write(
        {"old/dates/SKILL.md": skill_of("Dates", "", "Old"), "bad/SKILL.md": "中".encode("gbk")}
    )
    body = "Use the `gone-away` skill.\n调用 `also-gone` 技能\nSee ../dates/SKILL.md and `git-log`.\n```\nthe `in-code` skill\n```"
    found = audit(a=(body, "x" * 320))
    assert found["duplicate_names"] == [{"name": "dates", "skills": ["old/dates", "skills/dates"]}]
    assert sorted((each["line"], each["name"]) for each in found["missing_skills"]) == [
        (8, "gone-away"),
        (9, "also-gone"),
    ]
    assert found["context"]["largest"][0] == {"skill": "s/a", "tokens": 101}
    assert [problem["file"] for problem in found["problems"]] == ["bad/SKILL.md"]


@given(st.integers(0, 99), st.integers(100, 3_000), st.floats(0.1, 0.9))
def test_the_sketch_is_close_to_the_true_share(seed, length, kept):
    words, sketch = prose(seed, words=length).split(), overlap.Sketcher()
    share = overlap.shared_share(
        sketch(" ".join(words)), sketch(" ".join(words[: int(kept * length)]))
    )
    assert abs(share - kept) < 0.13
