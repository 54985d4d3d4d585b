"""Which files a source stands for, and in what order."""

import os

import pytest

import tfrwidget
from tests.support.files import write
from tests.support.numbered import numbered, numbers
from tfrwidget._base import limits
from tfrwidget._records.damage import Cause, Content, DanglingLink, MissingShards
from tfrwidget._records.listing import list_source

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def write_each(folder, names):
    """File i holds the one record i."""
    return [write(folder / name, numbered(n, n + 1)) for n, name in enumerate(names)]


def test_a_folder_opens_every_record_file_beneath_it(tmp_path):
    names = ["_0.tfrecord", "_A", "_noise_/x", "a/b/c/d/e/f/deep", "t/part-0", "val.tfrecord"]
    paths = write_each(tmp_path, names)
    work = [
        "_temporary/0/x.tfrecord",
        "beam-temp-x-1f/0.tfrecord",
        "1.0.0.incompleteA1B2C3/x.tfrec",
    ]
    write_each(tmp_path, ["_stats.pb", ".hidden.tfrecord", "__MACOSX/x.tfrecord", *work])
    for name in ("_SUCCESS", "_done", "images/1.jpg", "images/empty", "code/run.sh", "_notes"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("not a record at all" if "." in name or "not" in name else "")
    for source in (tmp_path, tmp_path / "*"):
        dataset = tfrwidget.open(source)
        assert (dataset.files, numbers(dataset)) == (list(map(str, paths)), list(range(6)))
        assert not list_source(source, "auto").strays
    assert numbers(tfrwidget.open(tmp_path / "**/*.tfrecord")) == [0, 5]
    assert len(tfrwidget.open(tmp_path / "_temporary")) == 1


def test_a_foreign_file_among_records_in_a_subfolder_is_a_stray(tmp_path):
    write_each(tmp_path, ["train/part-0"])
    (tmp_path / "train/weights").write_bytes(bytes(range(256)))
    assert [shard.name for shard in list_source(tmp_path, "auto").strays] == ["weights"]


def test_a_namesake_of_the_data_is_never_left_out_in_silence(tmp_path):
    write_each(tmp_path, ["a/data"])
    contents = {"b/data": b"", "c/data": bytes(99), "model/v.data-00000-of-00001": bytes(range(99))}
    for name, content in contents.items():
        write(tmp_path / name, []).write_bytes(content)
    listing = list_source(tmp_path, "auto")
    assert [shard.size > 0 for shard in listing.records.shards] == [True, False]
    assert [shard.source.path for shard in listing.strays] == [str(tmp_path / "c/data")]


def test_a_closed_folder_is_not_passed_over(tmp_path, monkeypatch):
    write_each(tmp_path, ["a.tfrecord", "closed/b.tfrecord"])
    scandir = os.scandir

    def refusing(folder):  # Permissions would not stop a test that runs as root.
        if folder.endswith("closed"):
            raise PermissionError(folder)
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    with pytest.raises(PermissionError, match="closed"):
        tfrwidget.open(tmp_path)


def test_too_many_folders_are_refused(tmp_path, monkeypatch):
    write_each(tmp_path, ["a/x", "b/x", "c/x"])
    monkeypatch.setattr(limits, "FOLDERS", 3)
    with pytest.raises(tfrwidget.TFRecordError, match="limit of 3 folders"):
        tfrwidget.open(tmp_path)


def test_a_list_keeps_its_order_and_each_pattern_in_it_is_sorted(tmp_path):
    paths = write_each(tmp_path, [f"part-{n}" for n in range(12)])
    assert numbers(tfrwidget.open(paths[::-1])) == list(range(12))[::-1]
    assert numbers(tfrwidget.open([paths[9], tmp_path / "part-1*", paths[9]])) == [9, 1, 10, 11]


def test_a_file_counts_once_however_it_is_linked(tmp_path):
    paths = write_each(tmp_path / "data", ["v1/a.tfrecord", "v1/b.tfrecord"])
    [outside] = write_each(tmp_path, ["elsewhere/c.tfrecord"])
    data = tmp_path / "data"
    links = {
        "latest": "v1",
        "a.tfrecord": paths[0],
        "v1/up": "../..",
        "self": ".",
        "z": outside.parent,
    }
    for name, target in links.items():
        (data / name).symlink_to(target)
    os.link(paths[1], data / "v1/hard.tfrecord")
    for source in (data, data / "**/*.tfrecord"):
        assert tfrwidget.open(source).files == [*map(str, paths), str(data / "z/c.tfrecord")]
    assert len(tfrwidget.open([data / "latest", data / "v1"])) == 2


def test_a_step_up_from_a_link_is_the_systems(tmp_path, monkeypatch):
    write_each(tmp_path, ["x", "real/x", "real/deep/x"])
    (tmp_path / "link").symlink_to("real/deep")
    monkeypatch.chdir(tmp_path)
    assert numbers(tfrwidget.open("link/../x")) == numbers(tfrwidget.open("link/../[x]")) == [1]
    assert numbers(tfrwidget.open("link/..")) == [2, 1]
    with pytest.raises(FileNotFoundError):
        tfrwidget.open("absent/../x")


def test_a_dangling_link_is_listed_or_refused(tmp_path):
    write_each(tmp_path, ["t-0.tfrecord"])
    (link := tmp_path / "t-1.tfrecord").symlink_to("/unmounted/t-1")
    (tmp_path / "README.md").symlink_to("/unmounted/README.md")
    for source in (tmp_path, tmp_path / "t-*"):
        assert list_source(source, "auto").dangling == [DanglingLink(str(link), "/unmounted/t-1")]
        with pytest.warns(tfrwidget.DataLossWarning, match="t-1"):
            tfrwidget.open(source)
    with pytest.raises(FileNotFoundError, match="/unmounted/t-1"):
        tfrwidget.open(link)


@pytest.mark.parametrize(("present", "missing"), [((0, 3), (1, 2)), ((1, 2, 4), (3,))])
def test_a_shard_spec_names_the_shards_that_it_lacks(tmp_path, present, missing):
    write_each(tmp_path, [f"t-{n:05}-of-00004.gz" for n in present])
    spec = str(tmp_path / "t@4.gz")
    assert list_source(spec, "auto").missing == [MissingShards(spec, 4, missing)]
    with pytest.warns(tfrwidget.DataLossWarning, match="missing"):
        tfrwidget.open(spec)


@pytest.mark.parametrize(
    ("name", "data", "cause", "content"),
    [
        ("t-00001-of-00002", bytes(2000), Cause.UNFETCHED_FILE, Content.ZEROS),
        ("part-00001", LFS_POINTER, Cause.UNFETCHED_FILE, Content.LFS_POINTER),
        ("val.tfrecord", b"<html>Sign in</html>", Cause.UNFETCHED_FILE, Content.WEB_PAGE),
        ("t.tfrecord-00001-of-00002", b"Access was denied.", Cause.UNFETCHED_FILE, Content.TEXT),
        ("vocab-00000-of-00001", b"a word on each line", Cause.STRAY_FILE, Content.TEXT),
        ("weights.h5", LFS_POINTER, Cause.STRAY_FILE, Content.LFS_POINTER),
    ],
)
def test_a_shard_that_was_not_fetched_is_told_from_a_stray(tmp_path, name, data, cause, content):
    write_each(tmp_path, ["t-00000-of-00002"])
    (tmp_path / name).write_bytes(data)
    [stray] = list_source(tmp_path, "auto").strays
    assert [(damage.cause, damage.content) for damage in stray.damage] == [(cause, content)]


@pytest.mark.parametrize("change", ["rewrite", "remove"])
def test_a_change_to_any_of_many_files_is_noticed_without_a_read(tmp_path, change):
    paths = write_each(tmp_path, [f"{n:03}" for n in range(100)])
    dataset = tfrwidget.open(tmp_path)
    assert len(dataset) == 100
    write(paths[77], numbered(0, 2)) if change == "rewrite" else paths[77].unlink()
    with pytest.raises(tfrwidget.TFRecordError, match="077 has"):
        len(dataset)
