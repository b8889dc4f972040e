import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.formats import case_edits, cases, json_text, traces
from skillreview.formats.traces import Output
from skillreview.messages import Unreadable

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)
KEYS = [
    "id",
    "prompt",
    "checks",
    "fixture",
    "command",
    "files",
    "expected",
    "must_not",
    "risk",
    "type",
    "should_trigger",
    "expected_tools",
    "contains",
    "script",
    "schema",
    "at_least",
    "value",
]


def read(data, file="evals/evals.json"):
    return cases.read(json.dumps(data), file)


@pytest.mark.parametrize("holder", [None, "evals", "test_cases", "prompts", "cases"])
@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": "Do it", "expectations": ["Right"]},
        {"query": "Do it", "assertions": [{"name": "x", "description": "Right"}]},
        {"prompt": "Do it", "assertions": [{"text": "Right"}], "expected_output": "Background"},
        {"prompt": "Do it", "expected": "Right", "files": []},
        {"prompt": "Do it", "expected_behavior": "Right", "type": "should_trigger"},
        {"prompt": "Do it", "expected_behaviors": ["Right"]},
        {"prompt": "Do it", "validation_points": ["Right"]},
        {"prompt": "Do it", "expected_output": "Right", "grader": "rule"},
    ],
)
def test_every_shape_reads_alike(holder, fields):
    (case,) = read({holder: [fields], "version": 1} if holder else [fields])
    assert (case.id, case.prompt, case.expectations, case.source, case.fault) == (
        "1",
        "Do it",
        (("Right", False),),
        "model",
        None,
    )
    assert case.needs_opinion


@pytest.mark.parametrize("key", ["must_not", "anti_patterns", "unexpected_behaviors"])
def test_negative_checks(key):
    assert read([{"prompt": "p", key: "Guess"}])[0].expectations == (("Guess", True),)


@pytest.mark.parametrize(
    "data",
    [
        [{"query": "a", "should_trigger": True}, {"query": "b", "should_trigger": "false"}],
        {"should_trigger": [{"text": "a"}], "near_neighbor": ["b"]},
        {
            "cases": [
                {"input": "a", "expected_outcome": "should-trigger"},
                {"prompt": "b", "type": "should_not_trigger", "expected": "Quiet"},
            ]
        },
    ],
)
def test_trigger_sets(data):
    found = read(data, "evals/trigger-cases.json")
    assert [(c.prompt, c.source, c.checks[0].value, c.needs_opinion) for c in found] == [
        ("a", "routing", True, False),
        ("b", "routing", False, False),
    ]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"fixture": "../x"}, "inside the skill"),
        ({"target": "/etc/passwd"}, "inside the skill"),
        ({"fixture": "a", "command": ["b"]}, "more than one"),
        ({"prompt": "p", "checks": [{"contain": "x"}]}, "none of"),
        ({"prompt": "p", "checks": [{"contains": ""}]}, "could not fail"),
        ({"prompt": "p", "checks": [{"schema": {}}]}, "could not fail"),
        ({"prompt": "p", "checks": [{"script": "s", "at_least": "most"}]}, "not a number"),
        ({"prompt": "p", "checks": [{"contains": "x", "not_contain": "y"}]}, "not_contain"),
        ({"expected": "x"}, "no prompt"),
    ],
)
def test_a_senseless_case_has_a_fault_and_hides_no_other(fields, words):
    bad, good = read([fields | {"risk": "Low"}, {"prompt": "p"}])
    assert (words in str(bad.fault), bad.risk, good.fault) == (True, "low", None)


def test_an_empty_file_has_no_cases_and_another_shape_is_named():
    assert cases.read("\ufeff\r\n", "evals.json") == []
    with pytest.raises(Unreadable, match="list of cases"):
        read({"tests": []})


@given(
    st.lists(
        values
        | st.dictionaries(
            st.sampled_from(KEYS), values | st.dictionaries(st.sampled_from(KEYS), values)
        ),
        max_size=3,
    )
)
def test_any_list_gives_one_case_an_entry(entries):
    assert len(read(entries)) == len(entries)


@given(
    st.dictionaries(st.text(max_size=3), values, max_size=3),
    st.lists(values, max_size=3),
    values,
    st.sampled_from([None, 0, 2, "\t"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_appending_keeps_every_other_byte(others, items, item, indent, end):
    data = {"list": items} | {f"k{key}": value for key, value in others.items()}
    text = "\ufeff" + json.dumps(data, indent=indent, ensure_ascii=False).replace("\n", end)
    edited = json_text.put(text, ["list", len(items)], item)
    assert json_text.read(edited) == data | {"list": [*items, item]}
    rest = iter(edited)
    assert all(character in rest for character in text)
    assert edited.count("\n") == edited.count(end)


@pytest.mark.parametrize(
    ("ids", "wanted"),
    [
        ([], "dates-001"),
        ([1, 7, 2], 8),
        (["1", "9"], "10"),
        (["TC-009"], "TC-010"),
        (["happy", "sad"], "dates-003"),
    ],
)
def test_a_new_id_follows_the_files_style(ids, wanted):
    assert case_edits.next_id(json.dumps([{"id": id} for id in ids]), "dates", ()) == wanted


def test_a_new_case_follows_the_files_shape():
    text = '{\n\t"test_cases": [\n\t\t{\n\t\t\t"query": "旧",\n\t\t\t"expected": "x"\n\t\t}\n\t]\n}'
    added = case_edits.add(text, "dates", {"prompt": "新", "expectations": ["y"]})
    assert added == text.replace(
        "}\n\t]", '},\n\t\t{\n\t\t\t"query": "新",\n\t\t\t"expected": "y"\n\t\t}\n\t]'
    )


@pytest.mark.parametrize(
    "events",
    [
        [
            {"type": "system"},
            {
                "type": "assistant",
                "message": {"content": [{"type": "text"}, {"type": "tool_use", "name": "lookup"}]},
            },
            {"type": "result", "result": "Done"},
        ],
        [
            {"type": "item.completed", "item": {"type": "mcp_tool_call", "tool": "lookup"}},
            {"type": "item.completed", "item": {"type": "agent_message", "text": "Done"}},
            {"type": "turn.completed"},
        ],
    ],
)
def test_an_agents_events_give_its_answer_and_tools(events):
    output = traces.read("\n".join(map(json.dumps, events)))
    assert output == traces.read(traces.write(output)) == Output("Done", ["lookup"])


@given(st.lists(values, max_size=3))
def test_other_json_is_the_answer_itself(lines):
    text = "\n".join(map(json.dumps, lines))
    assert traces.read(text) == Output(text)


@pytest.mark.parametrize(
    "script",
    [
        "./a/check.sh b.py",
        "bash -e a/check.sh",
        "/usr/bin/env bash a/check.sh",
        "sh -c 'a/check.sh $0'",
        "uv run a/check.sh",
    ],
)
def test_the_checker_is_found_behind_its_interpreter(script):
    (case,) = read(
        [{"prompt": "p", "checks": [{"type": "script", "value": script, "threshold": 0.9}]}]
    )
    assert (case.checkers, case.checks[0].at_least) == (["a/check.sh"], 0.9)
