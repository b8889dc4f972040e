import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.formats import meta
from skillreview.messages import Unreadable

texts = st.text('a中"\\{},: \n', max_size=6)
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda v: st.lists(v, max_size=2) | st.dictionaries(texts, v, max_size=2),
    max_leaves=4,
)


@given(
    st.dictionaries(texts, values, min_size=1),
    values,
    st.sampled_from([None, 2, 4, "\t"]),
    st.sampled_from(["\n", "\r\n"]),
    st.data(),
)
def test_an_edit_is_what_the_files_own_writer_would_give(data, value, indent, line_end, draw):
    def saved(content):
        return "\ufeff" + json.dumps(content, indent=indent, ensure_ascii=False).replace(
            "\n", line_end
        )

    key = draw.draw(st.sampled_from([*data, "version"]))
    assert meta.update(saved(data), {key: value}) == saved(data | {key: value})


def test_other_values_keep_their_spelling_and_nested_keys_are_not_ours():
    text = '{"a":1.50,"b":"\\u4e2d","tool":{"version":"9"},"version":"1"}'
    assert meta.update(text, {"version": "2"}) == text.replace('"1"', '"2"')


@pytest.mark.parametrize("text", ["", " \n", "{}"])
def test_an_empty_file_is_filled(text):
    assert json.loads(meta.update(text, {"a": 1})) == {"a": 1}


@pytest.mark.parametrize(
    "text", ["{", "[1]", "[" * 100_000, '{"a": ' + "9" * 5000 + "}"], ids=range(4)
)
def test_broken_json_is_unreadable(text):
    with pytest.raises(Unreadable):
        meta.read(text)
