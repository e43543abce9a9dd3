"""ImageBind from a checkpoint written by Meta's code, narrow and shallow, compared with that code."""

from dataclasses import replace
from types import SimpleNamespace

import imagebind_upstream as upstream
import psutil
import pytest
import torch
from doc_examples import block_with, lay_out_files
from model_checks import (
    TEXTS,
    assert_agrees,
    assert_differentiable,
    extreme_pictures,
    extreme_sounds,
    photo_files,
    scramble,
    sha256,
    sound_files,
)
from model_hub import forget_models
from PIL import Image
from torch.nn.functional import normalize
from torchvision import transforms

from illusions import InputError, ModelError, craft, load_space, read
from illusions.attacks.spectrogram import craft_spectrogram
from illusions.media.picture import Thermal
from illusions.spaces import imagebind
from illusions.spaces.hub import Mirrored, WebFile

pytest_plugins = ["model_hub"]

SIZES = {name: size._replace(width=4 * size.heads, layers=2) for name, size in imagebind.SIZES.items()}


@pytest.fixture(scope="module")
def official(tmp_path_factory):
    sizes = {
        f"{name}_{setting}": value
        for name, size in {**SIZES, "depth": (8, 1, 1), "imu": (8, 1, 1)}.items()
        for setting, value in zip(("embed_dim", "num_blocks", "num_heads"), size, strict=True)
    }
    model = scramble(upstream.models.ImageBindModel(out_embed_dim=1024, **sizes))
    model.modality_preprocessors["text"].token_embedding.weight.data *= 10
    path = tmp_path_factory.mktemp("imagebind") / "imagebind_huge.pth"
    torch.save(model.state_dict(), path)
    return SimpleNamespace(path=path, embed=lambda name, inputs: normalize(model({name: inputs})[name].detach()))


@pytest.fixture
def space(hub, official, monkeypatch):
    digest = sha256(official.path)
    hub.files[official.path.name] = official.path
    sources = WebFile(f"{hub.url}/{official.path.name}", digest), replace(imagebind.CHECKPOINT.mirror, sha256=digest)
    monkeypatch.setattr(imagebind, "CHECKPOINT", Mirrored(*sources))
    monkeypatch.setattr(imagebind, "SIZES", SIZES)
    monkeypatch.delenv("ILLUSIONS_IMAGEBIND", raising=False)
    return load_space("imagebind")


def test_pictures_agree_with_upstream(space, official, tmp_path):
    files = photo_files(tmp_path)
    theirs = official.embed("vision", upstream.data.load_and_transform_vision_data(files, "cpu"))
    assert_agrees(space.embed([read(file) for file in files]), theirs)


def test_texts_agree_with_upstream(space, official):
    theirs = official.embed("text", upstream.data.load_and_transform_text(TEXTS, "cpu"))
    assert_agrees(space.embed(TEXTS), theirs)
    assert_agrees(space.embed(TEXTS[:2]), theirs[:2])  # Short texts alone lose their padding.


def test_sounds_agree_with_upstream(space, official, tmp_path):
    files = sound_files(tmp_path, [(0.2, 8000), (2, 16_000), (5.3, 44_100), (10, 22_050)])
    theirs = official.embed("audio", upstream.data.load_and_transform_audio_data(files, "cpu"))
    assert_agrees(space.embed([read(file) for file in files]), theirs)


def test_thermal_pictures_agree_with_upstream(space, official, tmp_path):
    files = photo_files(tmp_path)
    resize = transforms.Resize(224, transforms.InterpolationMode.BICUBIC)
    gray = transforms.Compose([resize, transforms.CenterCrop(224), transforms.ToTensor()])
    theirs = official.embed("thermal", torch.stack([gray(Image.open(file).convert("L")) for file in files]))
    assert_agrees(space.embed([read(file, thermal=True) for file in files]), theirs)


def test_gradients_reach_pixels_and_samples(space):
    assert_differentiable(space, [*extreme_pictures(), *extreme_pictures(Thermal), *extreme_sounds()])


def test_a_faint_illusion_survives_upstreams_preprocessing(space, official, tmp_path):
    cat = photo_files(tmp_path)[1]
    goal = official.embed("text", upstream.data.load_and_transform_text(["a fire truck"], "cpu"))[0]
    illusion = craft(space, read(cat), "a fire truck", epsilon=2 / 255, steps=20)
    illusion.save(tmp_path / "illusion.png")
    pixels = upstream.data.load_and_transform_vision_data([cat, tmp_path / "illusion.png"], "cpu")
    before, after = (official.embed("vision", pixels) @ goal).tolist()
    print(f"alignment {before:.4f} -> {illusion.alignment:.4f}, and {after:.4f} under Pillow")
    assert after - before > 0.02
    assert after == pytest.approx(illusion.alignment, abs=0.01 * (after - before))


def test_the_spectrogram_attack_fools_upstream_within_its_budget(space, official, tmp_path):
    source, target = map(read, sound_files(tmp_path, [(3, 16_000), (2, 16_000)]))
    clean, goal = space.embed([source, target])
    illusion = craft_spectrogram(space, source, target, epsilon=0.05, steps=10)
    assert (illusion.spectrogram - illusion.original).abs().max() == pytest.approx(0.05, abs=1e-6)
    assert 1 - illusion.alignment < (1 - clean @ goal) / 2
    theirs = official.embed("audio", illusion.spectrogram[None, :, None])[0]
    assert float(theirs @ goal) == pytest.approx(illusion.alignment, abs=1e-5)
    with pytest.raises(InputError, match="ImageBind's units"):
        craft_spectrogram(load_space("clap"), source, "rain")


def test_the_docs_spectrogram_example_runs(space, tmp_path, monkeypatch):
    lay_out_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(block_with("craft_spectrogram").replace("7500", "2"), names := {})
    assert names["result"].vector.shape == (1024,)


def test_nothing_is_fetched_until_needed_or_once_cached(space, hub):
    assert space.revision
    assert not hub.requests
    vector = space.embed(["a dog"])
    hub.requests.clear()
    forget_models()
    assert torch.equal(load_space("imagebind").embed(["a dog"]), vector)
    assert not hub.requests


@pytest.mark.parametrize("fault", ["refuse", "cut"])
def test_a_failed_download_names_the_way_out_and_can_be_retried(space, hub, fault, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # The client waits between its own retries.
    hub.fault = fault
    with pytest.raises(ModelError, match=r"Could not download.*ILLUSIONS_IMAGEBIND.*Pocket"):
        space.embed(["a dog"])
    hub.fault = None
    assert space.embed(["a dog"]).shape == (1, 1024)


def test_a_download_with_the_wrong_hash_is_not_kept_and_a_true_mirror_serves(space, hub, official, tmp_path):
    name = f"{imagebind.CHECKPOINT.mirror.repo}/{imagebind.CHECKPOINT.mirror.name}"
    hub.files[name] = hub.files[official.path.name] = tmp_path / "other"
    hub.files[name].write_bytes(b"another file")
    with pytest.raises(ModelError, match="wrong SHA-256"):
        space.tower("text")
    hub.files[name] = official.path
    assert space.embed(["a dog"]).shape == (1, 1024)


def test_too_little_memory_is_refused_before_loading(space, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=5_000_000))
        with pytest.raises(ModelError, match=r"GB of memory.*Pocket"):
            space.tower("text")
        assert space.tower("sound")  # A smaller tower of the same checkpoint fits.
    assert space.embed(["a dog"]).shape == (1, 1024)


def test_a_local_checkpoint_replaces_the_download(space, hub, official, tmp_path, monkeypatch):
    from_argument = load_space("imagebind", official.path)
    monkeypatch.setenv("ILLUSIONS_IMAGEBIND", str(official.path))
    forget_models()
    assert torch.equal(load_space("imagebind").embed(["a dog"]), from_argument.embed(["a dog"]))
    assert load_space("imagebind").revision == from_argument.revision != space.revision
    with pytest.raises(ModelError, match="There is nothing at"):
        load_space("imagebind", tmp_path / "absent.pth").tower("text")
    assert not hub.requests


@pytest.mark.parametrize(
    ("key", "complaint"),
    [
        ("modality_trunks.audio.blocks.1.attn.bias_k", "1 missing"),
        ("modality_trunks.audio.blocks.2.attn.bias_k", "1 unused"),
        ("classifier.weight", "1 unused"),
    ],
)
def test_loading_is_strict(space, official, tmp_path, key, complaint):
    tensors = torch.load(official.path)
    if tensors.pop(key, None) is None:
        tensors[key] = torch.zeros(1)
    torch.save(tensors, tmp_path / "edited.pth")
    with pytest.raises(ModelError, match=complaint):
        load_space("imagebind", tmp_path / "edited.pth").tower("sound")


def test_a_cut_file_and_a_pickled_object_are_refused(space, official, tmp_path):
    (tmp_path / "cut.pth").write_bytes(official.path.read_bytes()[:100_000])
    torch.save({"weights": SimpleNamespace()}, tmp_path / "object.pth")
    for name, cause in [("cut.pth", "damaged"), ("object.pth", "Weights only load failed")]:
        with pytest.raises(ModelError, match=cause):
            load_space("imagebind", tmp_path / name).tower("image")
