import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from harm import ripple
from safetensors.torch import load_file, save_file
from skimage.data import astronaut
from standins import correlation, save_tiny_model
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from depth_boost import DepthBoostError, boost, load_backend
from depth_boost.boost_core.ops import Pictures, Size, view
from depth_boost.files.example import EXAMPLE_PHOTO
from depth_boost.files.photos.images import read_image
from depth_boost.models.catalogue import MODELS
from depth_boost.models.locate import fetch

# Each publisher's mean and deviation.
PUBLISHED_NORMALISATION = dict.fromkeys(["dpt", "hybrid", "beit", "zoedepth"], ((0.5,) * 3, (0.5,) * 3)) | {
    "depth-anything": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
}


@pytest.mark.parametrize("family", PUBLISHED_NORMALISATION)
def test_each_family_matches_the_library_and_takes_any_shape(tmp_path, image, family):
    folder = save_tiny_model(tmp_path, family)
    exact, half = (load_backend(folder, device="cpu", precision=name) for name in ("float32", "bfloat16"))
    assert exact.spec.kind == ("metric depth" if family == "zoedepth" else "inverse depth")
    crop = view(Pictures(image)[0], Size(*[exact.spec.native_size] * 2))
    stock = transformers.AutoModelForDepthEstimation.from_pretrained(folder).eval()
    mean, deviation = torch.tensor(PUBLISHED_NORMALISATION[family])[..., None, None]
    expected = stock((crop - mean) / deviation).predicted_depth.detach()
    assert expected.std() > 0 and (exact.predict(crop) - expected).abs().max() < 0.01 * expected.std()
    assert len(half.predict(crop).unique()) > 1000
    assert boost(image, half, "fast").shape == image.shape[:2]


@pytest.mark.parametrize(
    "settings",
    [
        {"image_mean": [0.1, 0.6, 0.3], "image_std": [0.4, 0.2, 0.7]},
        {"do_rescale": False, "image_mean": [123.7, 116.3, 103.5], "image_std": [58.4, 57.1, 57.4]},
        {"rescale_factor": 1 / 100, "image_mean": 1.2, "image_std": 0.8},
        {"do_normalize": False},
    ],
)
def test_a_folders_own_normalisation_is_used(tmp_path, tiny_model, settings):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    processor = transformers.DPTImageProcessor(size=96, **settings)
    processor.save_pretrained(folder)
    crop = torch.randint(256, (1, 3, 96, 96), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    stock = transformers.AutoModelForDepthEstimation.from_pretrained(folder).eval()
    expected = stock(**processor(crop, return_tensors="pt")).predicted_depth.detach()
    found = load_backend(folder, device="cpu", precision="float32").predict(crop / 255)
    assert (found - expected).abs().max() < 0.01 * expected.std()


def test_zoedepth_sees_a_mirrored_margin_that_is_cut_off_again(tmp_path, image):
    folder, crop = save_tiny_model(tmp_path, "zoedepth"), view(Pictures(image)[0], Size(96, 128))
    plain = load_backend(folder, device="cpu", precision="float32").predict
    (folder / "preprocessor_config.json").write_text('{"do_pad": true}')
    padded = load_backend(folder, device="cpu", precision="float32").predict
    expected = plain(torch.nn.functional.pad(crop, [32] * 4, "reflect"))[:, 32:-32, 32:-32]
    assert torch.allclose(padded(crop), expected) and padded(crop[..., :32, :]).shape == (1, 32, 128)


def test_a_preprocessing_step_that_we_cannot_do_is_refused(tmp_path, tiny_model):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    (folder / "preprocessor_config.json").write_text('{"do_flip_channel_order": true}')
    with pytest.raises(DepthBoostError, match="asks for do_flip_channel_order"):
        load_backend(folder)


def test_a_network_that_overflows_in_float16_carries_on_in_float32(tmp_path, tiny_model, image):
    weights = shutil.copytree(tiny_model, tmp_path / "model") / "model.safetensors"
    louder = {key: value * (4000 if "head.head" in key else 1) for key, value in load_file(weights).items()}
    save_file(louder, weights, {"format": "pt"})
    half, exact = (load_backend(weights.parent, device="cpu", precision=name) for name in ("float16", "float32"))
    with torch.inference_mode():
        found = boost(image, half, "single")
    assert half.predict.compute_dtype == torch.float32 and correlation(found, boost(image, exact, "single")) > 0.9999


def test_threads_can_share_a_backend_whatever_their_images_shapes(tiny_model):
    network = load_backend(tiny_model, device="cpu").predict
    generator = torch.Generator().manual_seed(0)
    crops = [torch.rand(1, 3, *size, generator=generator) for size in ((96, 160), (160, 96))]
    alone = [network(crop) for crop in crops]
    # Both passes have begun before either reaches the decoder.
    both_begun = threading.Barrier(2, timeout=60)

    def wait(*_):
        both_begun.wait()

    network.body.model.dpt.register_forward_pre_hook(wait)
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(network, crops))
    assert all(torch.allclose(*pair, atol=1e-4) for pair in zip(together, alone, strict=True))


def test_dpt_large_on_the_fast_path_matches_stock_float32(dpt_large):
    crop = view(Pictures(read_image(EXAMPLE_PHOTO).pixels)[0], Size(384, 384))
    stock = transformers.AutoModelForDepthEstimation.from_pretrained(fetch(MODELS["dpt-large"], [])).eval()
    with torch.no_grad():
        expected = stock(crop * 2 - 1).predicted_depth
    assert (dpt_large.predict(crop) - expected).square().mean().sqrt() < 0.003 * (expected.max() - expected.min())


class ExactProducts(TorchDispatchMode):
    """Half-precision products as hardware makes them, summed in float32 and rounded once. Any CPU is quick at this."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        name, kwargs = operator.overloadpacket.__name__, kwargs or {}
        if not name.endswith(("mm", "matmul", "linear", "conv2d", "conv_transpose2d", "convolution", "attention")):
            return operator(*args, **kwargs)
        return operator(*tree_map_only(torch.Tensor, torch.Tensor.float, args), **kwargs).to(args[0].dtype)


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_leaves_a_face_smooth(precision):
    crop = view(Pictures(astronaut()[:256, 100:356])[0], Size(384, 384))
    exact, half = (load_backend("dpt-large", device="cpu", precision=name).predict for name in ("float32", precision))
    with ExactProducts():
        rough = half(crop)
    assert ripple(rough[0].numpy(), exact(crop)[0].numpy()) < 3e-4


def test_a_half_downloaded_or_incomplete_folder_is_explained(tmp_path, tiny_model):
    weights = shutil.copytree(tiny_model, tmp_path / "dpt-large") / "model.safetensors"
    headless = {key: value for key, value in load_file(tiny_model / weights.name).items() if "head" not in key}
    save_file(headless, weights, {"format": "pt"})
    with pytest.raises(DepthBoostError, match=r"lacks 6 .* head"):
        load_backend("dpt-large", folders=[tmp_path])
    weights.write_bytes(weights.read_bytes()[:50_000])
    with pytest.raises(DepthBoostError, match="half-downloaded"):
        load_backend(weights.parent)


def test_a_folders_own_code_never_runs(tmp_path):
    (tmp_path / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    auto_map = {"AutoConfig": "code.Config", "AutoModelForDepthEstimation": "code.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": auto_map}))
    with pytest.raises(DepthBoostError, match="Cannot load"):
        load_backend(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_offline_the_error_names_the_model_the_folder_and_what_is_on_disk(tmp_path, tiny_model):
    shutil.copytree(tiny_model, tmp_path / "dpt-large")
    # A port of our own that refuses every connection.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path / "hub")}
        offline["HF_HUB_OFFLINE"] = "0"
        arguments = [sys.executable, "-m", "depth_boost", "run", "--example", "--models-dir", tmp_path, "-o", tmp_path]
        result = subprocess.run(arguments, env=os.environ | offline, capture_output=True, text=True)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    for words in ("huggingface.co/depth-anything/", str(tmp_path / "depth-anything-v2-small"), "on disk: dpt-large"):
        assert words in result.stderr
    assert "refused" in result.stderr
