from pathlib import Path

import numpy as np
import pytest
import torch
from published import mismatch, tensors
from safetensors.torch import save_file
from standins import backend

from depth_boost import DepthBoostError, Settings, boost, load_backend, load_merger
from depth_boost.models.paper_unet import PaperUNet, renamed


def parallel(weights):
    return {f"module.{key}": value for key, value in weights.items()}


@pytest.fixture(scope="module")
def small():
    return tensors("depth_anything_v2_vits")


@pytest.mark.parametrize(
    ("layout", "name", "file", "wrap"),
    [
        ("midas_v2", "midas-v2", "model-f46da743.pt", lambda weights: {"model": weights, "optimizer": {}}),
        ("sgr", "sgr", "model.pth.tar", lambda weights: {"state_dict": parallel(weights), "epoch": 3}),
        ("leres", "leres", "lllyasviel/Annotators/res101.pth", lambda weights: {"depth_model": parallel(weights)}),
        ("depth_anything_v2_vits", "depth-anything-v2-small", "a/b/depth_anything_v2_vits.pth", dict),
    ],
)
def test_a_published_file_is_found_matches_its_publisher_and_boosts(tmp_path, image, layout, name, file, wrap):
    (path := tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    torch.save(wrap(tensors(layout)), path)
    assert mismatch(layout, load_backend(path, device="cpu", precision="float32").predict.body) < 1e-4
    depth = boost(image, load_backend(name, folders=[tmp_path]), Settings(high_view="none", budget=3))
    path.unlink()
    assert depth.shape == image.shape[:2] and depth.std() > 0


def test_the_papers_merger_matches_its_publisher_and_merges(tmp_path, image):
    weights, network = tensors("merge_unet"), PaperUNet()
    network.load_state_dict(renamed(weights))
    assert mismatch("merge_unet", network.generate) < 1e-4
    with pytest.raises(DepthBoostError, match="academic use only"):
        load_merger("paper-unet", [tmp_path])
    torch.save(weights, path := tmp_path / "latest_net_G.pth")
    settings = Settings(high_view="one pass", selection="paper", budget=0)
    depth = boost(image, backend(), settings, merger=load_merger("paper-unet", [tmp_path]))
    assert np.isfinite(depth).all() and not np.allclose(depth, boost(image, backend(), settings), atol=0.1)
    with pytest.raises(DepthBoostError, match="is a merger"):
        load_backend(path)
    path.unlink()


def test_a_half_precision_safetensors_file_loads(tmp_path, small):
    save_file({key: value.half() for key, value in small.items()}, tmp_path / "depth_anything_v2_vits_fp16.safetensors")
    body = load_backend(folders=[tmp_path], device="cpu", precision="float32").predict.body
    assert mismatch("depth_anything_v2_vits", body) < 0.01


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("depth_anything_vits14.pth", dict, "V1 or a metric model"),
        ("depth_anything_v2_metric_hypersim_vits.pth", dict, "V1 or a metric model"),
        ("a.pth", lambda weights: {**weights, "extra": torch.ones(1)}, "no use for 1 .* extra"),
        ("a.pth", lambda weights: dict(list(weights.items())[:-1]), "lacks 1 "),
        ("a.pth", lambda _: {"unet.weight": torch.ones(1)}, "not a checkpoint .* unet.weight"),
    ],
)
def test_a_wrong_file_is_refused_with_what_it_is(tmp_path, small, file, change, words):
    torch.save(change(small), tmp_path / file)
    with pytest.raises(DepthBoostError, match=words):
        load_backend(tmp_path / file)


def test_a_file_under_another_models_name_is_not_swapped_in(tmp_path, small):
    torch.save(small, tmp_path / "depth_anything_v2_vitl.pth")
    with pytest.raises(DepthBoostError, match="holds depth-anything-v2-small"):
        load_backend("depth-anything-v2-large", folders=[tmp_path])


def test_code_in_a_pickle_never_runs(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"model": Trap()}, tmp_path / "a.pth")
    with pytest.raises(DepthBoostError, match="not a file of plain tensors"):
        load_backend(tmp_path / "a.pth")
    assert not (tmp_path / "ran").exists()
