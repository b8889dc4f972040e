"""Git's reading processes outlive the pages that use them."""

import shutil

import pytest

from skillreview.messages import Unreadable
from skillreview.vcs import cat_file
from skillreview.vcs.mirror import Mirror
from tests.support import SKILL, Repo


@pytest.fixture
def mirror(repo, tmp_path):
    mirror = Mirror(tmp_path / "mirror.git")
    mirror.update(str(repo.path), {})
    assert mirror.has_all([repo.head])
    return mirror


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_kept_process_finds_what_arrived_since(repo, mirror, is_packed):
    commit = repo.round(1)
    assert not mirror.has_all([commit])
    mirror.update(str(repo.path), {})
    if is_packed:
        mirror.git.run("repack", "-a", "-d")
    assert mirror.has_all([commit])


def test_it_does_not_answer_for_a_mirror_that_was_replaced(repo, mirror, tmp_path):
    mirror.git.run("repack", "-a", "-d")
    assert mirror.has_all([repo.head])
    other = Repo.create(tmp_path / "other")
    other.commit("Other", {"a": "a"})
    shutil.rmtree(mirror.path)
    mirror.update(str(other.path), {})
    assert (mirror.has_all([repo.head]), mirror.has_all([other.head])) == (False, True)


def test_one_that_died_is_replaced(repo, mirror):
    process = cat_file._idle[-1]._process
    process.kill()
    process.proc.wait()
    assert mirror.has_all([repo.head])


def test_two_readers_at_once_and_a_refusal_leave_no_reply_behind(repo, mirror):
    blob = repo.git("rev-parse", f"HEAD:{SKILL}")
    with mirror.objects() as first, mirror.objects() as second:
        with pytest.raises(Unreadable):
            first.read(blob, limit=10)
        assert second.read(blob) == first.read(blob) == repo.read(SKILL).encode()
        with pytest.raises(Unreadable):
            first.read(blob, limit=10)
    with mirror.objects() as objects:
        assert objects.commit(repo.head).subject == "Add skills"


@pytest.mark.parametrize("is_cloned_again", [False, True])
def test_a_mirror_that_is_deleted_while_catching_up_has_no_edition(repo, mirror, is_cloned_again):
    with mirror.reaching("first"):
        pass
    assert mirror.edition == "first"
    with mirror.reaching("second"):
        shutil.rmtree(mirror.path)
        mirror.path.mkdir()
        if is_cloned_again:
            mirror.update(str(repo.path), {})
    assert mirror.edition == ""
