"""The one writer."""

import errno
import os

import pytest

from sagelib.errors import UserError
from sagelib.storage.outputs import write_outputs


def contents(folder):
    return sorted(file.read_text("utf-8") for file in folder.iterdir())


def test_it_replaces_its_own_file_and_keeps_one_that_a_person_changed(tmp_path):
    path = tmp_path / "a.txt"
    assert [write_outputs({path: "first"}), write_outputs({path: "second"})] == [None, None]
    path.write_text("mine", "utf-8")
    copy = write_outputs({path: "third"})
    assert (copy.read_text("utf-8"), contents(tmp_path)) == ("mine", ["mine", "third"])
    write_outputs({copy: "fourth"})
    assert contents(tmp_path) == ["fourth", "mine", "third"]


def test_a_persons_file_does_not_become_ours_by_being_the_same(tmp_path):
    (path := tmp_path / "a.txt").write_text("mine", "utf-8")
    assert write_outputs({path: "mine"}) is None
    assert write_outputs({path: "other"}).read_text("utf-8") == "mine"


@pytest.mark.parametrize("changed", ["a.txt", "a.ann"])
def test_files_that_belong_together_are_kept_together(changed, tmp_path):
    write_outputs({tmp_path / "a.ann": "spans", tmp_path / "a.txt": "text"})
    (tmp_path / changed).write_text("mine", "utf-8")
    before = contents(tmp_path)
    copy = write_outputs({tmp_path / "a.ann": "new spans", tmp_path / "a.txt": "new text"})
    assert sorted(copy.with_suffix(ending).read_text("utf-8") for ending in (".ann", ".txt")) == before


def test_a_full_disk_leaves_a_set_of_files_as_it_was(tmp_path, monkeypatch):
    text, spans = tmp_path / "a.txt", tmp_path / "a.ann"
    write_outputs({text: "old", spans: "old"})
    flushed = []

    def fsync(descriptor):
        flushed.append((os.fstat(descriptor).st_size, text.read_bytes(), spans.read_bytes()))
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(UserError, match="as it was; the disk is full"):
        write_outputs({text: "newer", spans: "newer"})
    assert flushed == [(5, b"old", b"old")]
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"a.txt": b"old", "a.ann": b"old"}
