from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.method.rubric import DEFAULT
from skillreview.method.static import SkillText, assess
from tests.support import skill_of, skill_text

BASE = skill_text(version="") + "\n"


def assessed(text, files=(), folder="dates", **more):
    return assess(SkillText(text, files, folder, **more))


def rules(text, dimension, **options):
    return [f.rule for f in assessed(text, **options).findings if f.dimension == dimension]


@pytest.mark.parametrize(
    ("dimension", "addition"),
    [
        (2, "## Workflow\n\n1. Input: `a.csv`. Output: rows.\n2. Input: rows. Output: totals."),
        (2, "### 第一步\n输入：表格；输出：行\n### 第二步\n输入：行；输出：合计"),
        (3, "If the file is missing, stop and ask for it."),
        (3, "If `pdftotext` is not installed, use the Python reader."),
        (3, "| Error | Fix |\n|---|---|\n| Timeout | Retry once |"),
        (3, "On a timeout, retry once and then stop."),
        (3, "如果文件不存在，停止并提示用户。"),
        (3, "下载失败时重试两次，然后报告。"),
        (
            3,
            "## Troubleshooting\n\n| Symptom | Action |\n|---|---|\n| 401 from the API | Sign in again |",
        ),
        (4, "🔴 CHECKPOINT: show the plan and wait for approval."),
        (4, "**STOP** and ask the user before deleting."),
        (4, "## 🔴 检查点\n\n展示方案，等待用户确认。"),
        (4, "Ask the user to confirm before you write anything."),
        (4, "🔴 **CHECKPOINT — 生成前必须先完成信息分类**"),
        (4, "Ask before you overwrite a file."),
        (9, "## Do not\n\n- Guess a format, because days and months swap.\n- Drop rows.\n- Round."),
        (9, "## What not to do\n\n- Never guess a format."),
        (9, "## 反例与黑名单\n\n- 猜测格式：会把日月弄反\n- 丢弃行"),
        (9, "**Never:**\n- guess\n- drop rows\n- round"),
        (9, "Blacklist: no invented dates, silent drops, or rounding."),
    ],
)
def test_a_real_addition_raises_its_dimension(dimension, addition):
    assert assessed(BASE + addition).scores[dimension] > assessed(BASE).scores[dimension]


def test_a_marker_raises_an_existing_stop():
    plain = "3. Get the user's approval, then send it."
    assert (
        assessed(BASE + plain.replace("3.", "3. 🔴")).scores[4] > assessed(BASE + plain).scores[4]
    )


@pytest.mark.parametrize(
    ("dimension", "addition"),
    [
        (3, "If an error occurs, handle it appropriately."),
        (3, "## Error handling\n"),
        (3, "```\nif it fails, retry the download\n```"),
        (4, "- 🔴 High severity\n- 🟡 Medium"),
        (4, "Load the model checkpoint from disk."),
        (4, "无需用户确认，直接执行。"),
        (4, "Go on without user approval."),
        (9, "## Anti-patterns\n"),
    ],
)
def test_the_words_alone_raise_nothing(dimension, addition):
    assert assessed(BASE + addition).scores[dimension] == assessed(BASE).scores[dimension]


def test_failure_branches_are_not_a_blacklist():
    branches = "".join(f"- Error {n} → report it; do not retry.\n" for n in range(3))
    assert "no-blacklist" in rules(BASE + branches, 9)


@pytest.mark.parametrize(
    "line",
    [
        "术语查不到时，保留英文并加括注。",
        "找不到文件就问用户要路径。",
        "如果没有匹配的理论，则跳过并告知用户。",
    ],
)
def test_a_chinese_failure_branch_needs_no_if(line):
    assert "no-failure-branch" in rules(BASE, 3)
    assert "no-failure-branch" not in rules(f"{BASE}{line}\n", 3)


def test_repeating_a_line_earns_nothing():
    line = "- If the file is missing, stop and say so.\n"
    assert assessed(BASE + line * 5).scores[3] == assessed(BASE + line).scores[3]


def test_the_fixed_deductions():
    scores = assessed(BASE + "换句话说，好。\nNeedless to say, good.\n").scores
    assert max(scores[3], scores[9]) <= 7
    assert scores[7] == 8


@pytest.mark.parametrize(
    "hedges",
    [
        ["建议先备份。", "可以考虑压缩。", "篇幅视情况而定。"],
        ["Consider using a cache.", "Retry as needed.", "You might stop."],
    ],
)
def test_hedges_cost_from_the_third_on_each_with_its_line(hedges):
    base = BASE + "Example: `a` `b` `c` as a table.\n"
    assert assessed(base + "\n".join(hedges[:2])).scores[5] == assessed(base).scores[5]
    found = assessed(base + "\n".join(hedges))
    assert found.scores[5] == assessed(base).scores[5] - 3
    first = base.count("\n") + 1
    assert [f.line for f in found.findings if f.rule == "hedge"] == [first, first + 1, first + 2]


@pytest.mark.parametrize(
    "text",
    [
        "```\n建议先备份\n```",
        '把"可以考虑"改成命令。',
        "Never write as needed.",
        "给出修改建议和理由。",
        "| 风险 | 建议 |",
        "失败后，建议用户重试。",
        "Consider the reader first.",
        "Or maybe they have a draft.",
    ],
)
def test_what_is_not_a_hedge(text):
    assert "hedge" not in rules(BASE + (text + "\n") * 3, 5)


@pytest.mark.parametrize(
    ("frontmatter", "expected"),
    [
        (
            "name: dates\ndescription: >\n  Reads dates in any format.\n  ---\n  Use when they differ.",
            [],
        ),
        ("name: dates\ndescription: 当用户需要统一日期格式时使用。" + "字" * 1000, []),
        ("name: dates\ndescription: Use when asked. " + "x" * 1010, ["description-too-long"]),
        ("name: dates\ndescription: Use when: dates come in many formats", ["frontmatter-invalid"]),
        (
            "name: dates\ndescription: Reads dates in any format at all.",
            ["description-without-when"],
        ),
        ("name: my--dates", ["name-invalid", "description-missing"]),
        ("name: Dates", ["name-invalid", "description-missing"]),
        ("name: 日期", ["name-differs-from-folder", "description-missing"]),
        ("name: [a]\ndescription: {a: b}", ["name-missing", "description-missing"]),
        (
            "name: dates\nx: " + "[" * 50_000,
            ["frontmatter-invalid", "description-missing", "frontmatter-extra-fields"],
        ),
    ],
    ids=range(10),
)
def test_frontmatter_rules(frontmatter, expected):
    assert rules(f"---\n{frontmatter}\n---\nBody", 1) == expected


def test_other_fields_are_a_note_that_costs_nothing():
    text = "---\nname: dates\nversion: 1\ndescription: Reads dates. Use when formats differ.\n---\n"
    assert (rules(text, 1), assessed(text).scores[1]) == (["frontmatter-extra-fields"], 10)


@pytest.mark.parametrize(
    ("text", "is_missing"),
    [
        ("[guide](references/gone.md#top)", True),
        ("Run `scripts/gone.py` first.", True),
        ("详见references/gone.md。", True),
        ("[guide](./references/my%20guide.md) and `templates/a.md.template`", False),
        ("[folder](references/) [site](https://example.invalid/a.md) [top](#top)", False),
        ("Write `references/<topic>.md` or `src/scripts/a.py`.", False),
        ("```\nnode scripts/in-your-project.js\n```", False),
    ],
)
def test_resources(text, is_missing):
    files = ["references/my guide.md", "templates/a.md.template"]
    assert rules(BASE + text, 6, files=files) == ["missing-file"] * is_missing


def test_a_risky_command_needs_a_stop_before_it():
    command, stop = "```\nrm -rf build\n```\n", "STOP: wait for a yes.\n"
    assert "risky-step-without-checkpoint" in rules(BASE + command + stop, 4)
    assert "risky-step-without-checkpoint" not in rules(BASE + stop + command, 4)


def test_a_teams_risky_phrase_with_a_star_is_found_in_code():
    rubric = replace(DEFAULT, version="team", phrases=DEFAULT.phrases | {"risky": ["deploy*"]})
    found = assess(SkillText(BASE + "```\ndeployctl up\n```\n", (), "dates"), rubric)
    assert "risky-step-without-checkpoint" in [finding.rule for finding in found.findings]


@pytest.mark.parametrize(
    ("text", "is_tied"),
    [
        ("在 Claude Code 里运行。", True),
        ("A Claude Code skill.", True),
        ("Cursor only.", True),
        ("Codex 中使用。", True),
        ("![a](https://img.shields.io/badge/Claude%20Code-blue)", True),
        ("Copy it to ~/.claude/skills/x.", True),
        ("```\n/plugin install dates\n```", True),
        ("Works in Claude Code, Codex and Cursor.", False),
        ("Copy it to ~/.claude/skills/x or ~/.codex/skills/x.", False),
        ("Use the pagination in cursor order.", False),
        ("触发词：在 Claude Code 里同步", False),
        ("## Claude Code only\n\nCopy it to ~/.claude/skills/x.", False),
    ],
)
def test_runtime_neutrality(text, is_tied):
    assert bool(assessed(BASE + text).runtime_ties) == is_tied
    assert [f.file for f in assessed(BASE, readme=text).runtime_ties] == ["README.md"] * is_tied


def test_a_bom_does_not_hide_a_readmes_first_heading():
    readme = "\ufeff## Claude Code only\n\nCopy it to ~/.claude/skills/x."
    assert not assessed(BASE, readme=readme).runtime_ties


def test_a_skill_named_for_one_runtime_is_exempt():
    assert not assessed(skill_text("claude-code-hooks") + "A Claude Code skill.").runtime_ties


pieces = st.sampled_from(
    [
        "---",
        "name: a",
        "# T",
        "## Do not",
        "1. a",
        "2. 建议 b",
        "```",
        "| a |",
        "|---|",
        "Never:",
        "🔴 STOP ask",
        "İ",
        "[a](b/c.md)",
        "",
        "if it fails →",
    ]
)


@given(
    st.lists(pieces | st.text(max_size=10).filter(lambda t: "\r" not in t and "\ufeff" not in t))
)
def test_any_text_scores_within_bounds_however_it_was_saved(lines):
    text = "\n".join(lines)
    found = assessed(text)
    assert all(1 <= score <= 10 for dimension, score in found.scores.items() if dimension != 8)
    assert all(1 <= finding.line <= text.count("\n") + 1 for finding in found.findings)
    assert assessed("\ufeff" + text.replace("\n", "\r\n")) == found


def test_a_long_run_of_indented_labels_does_not_stall_scoring():
    assert "no-blacklist" not in rules(BASE + "".join(f" Never {n}:\n" for n in range(40_000)), 9)


def test_a_nul_in_the_frontmatter_never_reaches_the_database():
    found = assessed('---\nname: "da\\0tes"\ndescription: "When\\0 dates differ"\n---\n')
    assert (found.name, found.description) == ("dates", "When dates differ")


@pytest.mark.parametrize(
    ("steps", "incomplete"),
    [
        ("1. Read it.\n2. Sum it.\n\nInput: a file. Output: a sum.", "2 of 2"),
        ("1. Read it.\n2. Sum it.\n\n   Input: a file. Output: a sum.", "1 of 2"),
        ("1. Read it.\n2. Sum it.\n\n- Input: a file. Output: a sum.", "1 of 2"),
        ("1. Read it.\n\nSlowly.\n\n2. Sum it.\n\nInput: a file. Output: a sum.", "1 of 2"),
    ],
)
def test_a_paragraph_after_the_steps_is_not_part_of_the_last(steps, incomplete):
    findings = assessed(skill_of("dates", f"## Workflow\n\n{steps}")).findings
    assert [str(each.message)[:6] for each in findings if each.dimension == 2] == [incomplete]


@pytest.mark.parametrize("added", ["", "- If it fails, stop.\n" * 5])
def test_a_line_at_the_top_of_a_checkpoint_section_does_not_hide_it(added):
    text = skill_of("dates", f"## 检查点\n\n**检查前**：\n{added}- 确认需求已明确")
    assert rules(text, 4) == []


def test_findings_point_at_the_workflows_section_and_not_at_another_list():
    body = "## Workflow\n\nSee the other file.\n\n## Products\n\n1. Hats\n2. Socks"
    found = {each.rule: each for each in assessed(skill_of("dates", body)).findings}
    assert "section has no numbered steps" in str(found["workflow-unmarked"].message)
    assert found["workflow-unmarked"].line == found["no-failure-branch"].line == 8


def test_the_failure_branches_that_count_are_named():
    branch = "If the file is missing, stop and ask for it.\n"
    text = f"{BASE}{branch}\n{branch}If it fails, handle it gracefully.\n"
    (found,) = (each for each in assessed(text).findings if each.dimension == 3)
    assert f"1 found (at line {BASE.count('\n') + 1})" in str(found.message)
