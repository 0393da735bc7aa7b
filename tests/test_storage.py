import sqlite3
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from stages.job import Job
from stereoforge.errors import StereoforgeError
from stereoforge.io import models, shards
from stereoforge.io.atomic import replacing
from stereoforge.io.models import load_model, save_model
from stereoforge.io.shards import Shards, write_index, write_shards
from stereoforge.mono.network import MonoDepth
from stereoforge.sample import Sample, mapped
from stereoforge.settings.matcher import MatcherShape
from stereoforge.stereo.matcher import Matcher


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_samples_come_back_whole_across_shards(tmp_path, scenes, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 400_000)
    write_shards(tmp_path, iter(scenes))
    assert len(list(tmp_path.glob("*.safetensors"))) == 3
    for stored, original in zip(Shards(tmp_path), scenes, strict=True):
        assert (stored.name, stored.calibration) == (original.name, original.calibration)
        np.testing.assert_equal(stored.arrays(), original.arrays())


def test_equal_samples_give_equal_bytes_and_other_pixels_another_index(tmp_path, scenes):
    for folder, view in (("a", scenes[0].left), ("b", scenes[0].left), ("c", scenes[1].left)):
        write_shards(tmp_path / folder, [Sample("same name", {"left": view})])
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert contents(tmp_path / "a")["index.parquet"] != contents(tmp_path / "c")["index.parquet"]


def test_interrupted_generation_resumes_and_gives_the_same_shards(tmp_path, scenes, monkeypatch):
    monkeypatch.setattr(shards, "PART", 3)
    made = []

    def make(sample):
        made.append(sample.name)
        if len(made) == 5:
            raise KeyboardInterrupt
        return sample

    with pytest.raises(KeyboardInterrupt):
        shards.write_parts(tmp_path / "a", mapped(make, scenes), "a")
    shards.write_parts(tmp_path / "a", mapped(make, scenes), "a")
    assert made[5:] == [each.name for each in scenes[3:]]
    shards.write_parts(tmp_path / "b", scenes, "b")
    for folder in "ab":
        shards.join_parts(tmp_path / folder, len(scenes))
    assert len({(tmp_path / folder / "index.parquet").read_bytes() for folder in "ab"}) == 1
    np.testing.assert_equal([each.arrays() for each in Shards(tmp_path / "a")], [each.arrays() for each in scenes])


def test_format_1_which_has_no_links_still_opens(tmp_path, scenes, monkeypatch):
    write_shards(tmp_path, scenes[:2])
    index = Shards(tmp_path).index.drop(columns="link")
    with monkeypatch.context() as older:
        older.setattr(shards, "FORMAT_VERSION", 1)
        write_index(tmp_path, index)
    np.testing.assert_equal([each.arrays() for each in Shards(tmp_path)], [each.arrays() for each in scenes[:2]])


def test_needs_hide_labels_and_skip_samples_without(tmp_path, scenes):
    write_shards(tmp_path, [scenes[0], Sample("single", {"left": scenes[1].left})])
    (sample,) = Shards(tmp_path, needs=["right"])
    assert set(sample.arrays()) == {"left", "right"}


def test_repeats_drop_and_multiply(tmp_path, scenes):
    write_shards(tmp_path, scenes[:3])
    write_index(tmp_path, Shards(tmp_path).index.assign(repeats=[0, 2, 1]))
    assert [sample.name for sample in Shards(tmp_path)] == [scenes[index].name for index in (1, 1, 2)]


def test_a_model_comes_back_with_its_shape(tmp_path):
    model = Matcher(MatcherShape(width=16, updates=1))
    save_model(model, tmp_path / "model.safetensors", origin={})
    loaded = load_model(Matcher, tmp_path, torch.device("cpu"))
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)
    with pytest.raises(StereoforgeError, match="holds a Matcher"):
        load_model(MonoDepth, tmp_path)


def test_mismatched_weights_and_foreign_files_are_refused(tmp_path):
    model = Matcher(MatcherShape(width=16, updates=1))
    model.settings = MatcherShape(width=16, updates=2)
    save_model(model, tmp_path / "wrong.safetensors", origin={})
    torch.save({}, tmp_path / "pickle.pt")
    with pytest.raises(StereoforgeError, match="do not fit"):
        load_model(Matcher, tmp_path / "wrong.safetensors")
    with pytest.raises(StereoforgeError, match="not a Stereoforge model"):
        load_model(Matcher, tmp_path / "pickle.pt")


def test_weights_that_are_not_finite_are_refused(tmp_path):
    model = Matcher(MatcherShape(width=16, updates=1))
    model.sharpness.data.fill_(torch.nan)
    save_model(model, tmp_path / "model.safetensors", origin={})
    with pytest.raises(StereoforgeError, match="not finite"):
        load_model(Matcher, tmp_path)


def test_newer_formats_are_refused(tmp_path, scenes, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(models, "FORMAT_VERSION", 2)
        newer.setattr(shards, "FORMAT_VERSION", shards.FORMAT_VERSION + 1)
        save_model(Matcher(MatcherShape(width=16)), tmp_path / "model.safetensors", origin={})
        write_shards(tmp_path, scenes[:1])
    for load in (lambda: load_model(Matcher, tmp_path), lambda: Shards(tmp_path)):
        with pytest.raises(StereoforgeError, match="upgrade"):
            load()


def test_models_and_shards_can_be_read_by_whoever_can_read_other_files(tmp_path, scenes):
    write_shards(tmp_path, scenes[:1])
    save_model(Matcher(MatcherShape(width=8, updates=1)), tmp_path / "model.safetensors", origin={})
    (tmp_path / "usual").touch()
    assert {path.stat().st_mode for path in tmp_path.iterdir()} == {(tmp_path / "usual").stat().st_mode}


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="disk full"), replacing(tmp_path / "file") as partial:
        partial.write_text("half")
        raise OSError("disk full")
    assert contents(tmp_path) == {"file": b"old"}


def test_a_full_disk_is_named_whatever_the_writer_raised(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(StereoforgeError, match="disk is full"), replacing(tmp_path / "checkpoint.pt"):
        raise RuntimeError("unexpected pos 64 vs 0")


def test_a_full_disk_is_named_wherever_in_a_stage_it_strikes(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StereoforgeError, match="disk is full"), Job("filter", True, [], ["data/out"], {}, {}).running():
        raise sqlite3.OperationalError
