import io
import json
import os
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xxhash
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spectt.errors import ModelError
from spectt.inference import bundle, files, load_model
from spectt.inference.bundle import save_model, training_rows
from spectt.measure.basis import bundled_basis

VERSION_1 = Path(__file__).with_name("version1")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "我的 model")


def test_the_basis_is_the_one_that_stored_bundles_name():
    # Every bundle retrained from `refined` needs it. A new basis must ship beside this one.
    assert bundled_basis().fingerprint == "0880d62632f976da"


def save(folder, threshold=0.1, name="mine", **more):
    tiny = load_model(VERSION_1)
    classifier = replace(tiny.classifier, threshold=threshold, centre=np.full(2, threshold))
    return save_model(folder, name, tiny.thermometer, classifier, "# Å\n", **more)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def change(folder, keys, value):
    manifest = entry = json.loads((folder / "model.json").read_text())
    for key in keys[:-1]:
        entry = entry[key]
    entry[keys[-1]] = value
    (folder / "model.json").write_text(json.dumps(manifest))


def plant(folder, key, content):
    """Replace one of the thermometer's arrays, with a checksum that fits."""
    checksum = xxhash.xxh3_64_hexdigest(content)
    (folder / f"thermometer-{key}-{checksum}.npy").write_bytes(content)
    change(folder, ("thermometer", "arrays", key), checksum)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_a_version_1_bundle_loads_and_predicts():
    model = load_model(VERSION_1)
    assert model.name == "tiny"
    assert model.thermometer.trees.predict(np.array([[5.0], [15.0]])).tolist() == [4200, 3400]
    # Scaled, (-6, 0.4) is (-3, 4), which lies along the one component.
    p = model.classifier.probability(np.array([[-6, 0.4]]))[0]
    assert p == pytest.approx(1 / (1 + np.exp(1 - 5)))
    assert training_rows(model)["label"].tolist() == [0, 1]


def test_a_saved_bundle_keeps_its_card_and_training_rows(tmp_path):
    training = {"Teff": np.array([3000.0, np.nan]), "star": np.array(["DG Tau", "λ Ori"], object)}
    model = save(tmp_path / "new" / "model", 0.3, training=training)
    assert (model.name, model.classifier.threshold) == ("mine", 0.3)
    assert (model.folder / "README.md").read_text("utf-8") == "# Å\n"
    np.testing.assert_equal(training_rows(model), training)
    assert pickle.loads(pickle.dumps(model)).hash == model.hash


def test_a_model_is_found_by_any_handle_and_read_again_only_when_changed(folder):
    model = load_model(folder)
    assert load_model(str(folder)) is load_model(folder / "model.json") is model
    assert load_model(model) is model
    save(folder, 0.4)
    assert load_model(folder).classifier.threshold == 0.4


def test_the_hash_follows_the_numbers_and_not_the_name_or_place(tmp_path, folder):
    assert save(tmp_path / "a").hash == save(tmp_path / "b", name="other").hash
    assert save(tmp_path / "a").hash != save(tmp_path / "c", 0.2).hash
    hashes = {load_model(folder).hash}
    change(folder, ("classifier", "settings", "threshold"), 0.5)
    hashes.add(load_model(folder).hash)
    plant(folder, "value", npy(np.array([0, 4200.0, 3401])))
    hashes.add(load_model(folder).hash)
    assert len(hashes) == 3


def test_the_hash_follows_the_basis(tmp_path, folder, monkeypatch):
    (tmp_path / "basis.npz").write_bytes(b"another basis")
    before = load_model(VERSION_1).hash
    monkeypatch.setattr(bundle, "bundled", lambda *parts: tmp_path / parts[-1])
    monkeypatch.setattr(bundle, "_measuring_hash", bundle._measuring_hash.__wrapped__)
    assert load_model(folder).hash != before


@pytest.mark.parametrize("name", ["refind", "basis", "no/such/folder"])
def test_an_unknown_model_is_named(name):
    with pytest.raises(ModelError, match=f"{name}: no such model"):
        load_model(name)


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (("version",), 2, "version 2, newer"),
        (("version",), 0, "version is unknown"),
        (("format",), "layers-model", "does not describe"),
        (("classifier", "kind"), "forest", "no classifier of kind"),
        (("classifier", "kind"), "trees", "no classifier of kind"),
        (("classifier", "settings", "threshold"), float("nan"), "holds NaN"),
        (("classifier", "settings"), {}, "'limits' is missing"),
        (("thermometer", "settings", "inputs"), ["colour"], "inputs must be"),
        (("thermometer", "arrays", "value"), "../model.json", "cannot be the name"),
    ],
)
def test_a_wrong_manifest_is_refused_with_the_cause(folder, keys, value, cause):
    change(folder, keys, value)
    with pytest.raises(ModelError, match=cause) as caught:
        load_model(folder)
    assert str(folder) in str(caught.value)


@pytest.mark.parametrize(
    "text", [b"", b"[]", b'{"format": "spectt-', b"\xff\x00", b"[" * 10**5], ids=len
)
def test_an_unreadable_manifest_is_refused(folder, text):
    (folder / "model.json").write_bytes(text)
    with pytest.raises(ModelError, match="damaged"):
        load_model(folder)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1] + b"\x41"), "checksum"),
        (lambda path: os.truncate(path, files.MAX_ARRAY_BYTES + 1), "larger than the 128 MB"),
    ],
)
def test_a_damaged_array_is_refused(folder, damage, cause):
    damage(next(folder.glob("thermometer-value-*")))
    with pytest.raises(ModelError, match=cause):
        load_model(folder)


@pytest.mark.parametrize(
    ("key", "content", "cause"),
    [
        ("value", npy(np.array([None, None, None])), "not plain"),
        ("value", npy(np.zeros(3)).replace(b"(3,), }" + b" " * 11, b"(999999999999,), }"), "shape"),
        ("value", npy(np.zeros(3)).replace(b"}", b"("), "damaged"),
        ("left", npy(np.array([0, -1, -1])), "do not form trees"),
        ("feature", npy(np.array([7, -1, -1])), "not named"),
    ],
    ids=["pickle", "huge shape", "open header", "loop", "stray input"],
)
def test_a_wrong_array_is_refused_even_with_its_checksum(folder, key, content, cause):
    plant(folder, key, content)
    with pytest.raises(ModelError, match=cause):
        load_model(folder)


def places(entry, keys=()):
    for key, value in entry.items():
        yield (*keys, key)
        if isinstance(value, dict):
            yield from places(value, (*keys, key))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(places(json.loads((VERSION_1 / "model.json").read_text())))),
    SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(st.text(max_size=3), SCALARS),
)
def test_any_edit_of_the_manifest_gives_a_working_model_or_a_refusal(folder, keys, value):
    shutil.copy(VERSION_1 / "model.json", folder)
    change(folder, keys, value)
    try:
        model = load_model(folder)
    except ModelError as error:
        assert str(folder) in str(error)
    else:
        assert model.thermometer.trees.predict(np.array([[5.0]]))[0] == 4200


def test_saving_over_a_bundle_removes_its_old_arrays_and_nothing_else(tmp_path, folder):
    (folder / "notes.txt").write_text("mine")
    save(folder)
    save(tmp_path / "fresh")
    assert contents(folder) == contents(tmp_path / "fresh") | {"notes.txt": b"mine"}


@pytest.mark.parametrize("name", ["README.md", "model.json", "spectrum.fits"])
def test_a_folder_that_is_no_bundle_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(ModelError, match="not a SpecTT model"):
            save(target)
    assert contents(tmp_path) == {name: b"{}"}


@pytest.mark.parametrize("failing", ["classifier-centre", "model.json"])
def test_a_failed_save_keeps_the_old_bundle_and_can_be_repeated(
    tmp_path, folder, monkeypatch, failing
):
    def full_disk(path, content):
        if path.name.startswith(failing):
            raise OSError(28, "No space left on device")
        files.write_file(path, content)

    before = contents(folder)
    with monkeypatch.context() as patch:
        patch.setattr(bundle, "write_file", full_disk)
        for target in (folder, tmp_path / "new"):
            with pytest.raises(ModelError, match="No space left"):
                save(target, 0.4)
    assert before.items() <= contents(folder).items()
    assert save(tmp_path / "new", 0.4).hash == save(folder, 0.4).hash
