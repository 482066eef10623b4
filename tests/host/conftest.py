import shutil

import pytest
from browser import CANVASES, frontend, use_canvas
from server import Graph, comfyui

# Empty files under the names that the shipped workflows ask for, so that the host's validation can pass.
PLACEHOLDERS = (
    "background_removal/birefnet.safetensors",
    "checkpoints/v1-5-pruned-emaonly-fp16.safetensors",
    "controlnet/control_v11f1p_sd15_depth_fp16.safetensors",
    "diffusion_models/z_image_turbo_bf16.safetensors",
    "model_patches/Z-Image-Turbo-Fun-Controlnet-Union.safetensors",
    "text_encoders/qwen_3_4b.safetensors",
    "vae/ae.safetensors",
    "geometry_estimation/depth_anything_3_mono_large.safetensors",
)


@pytest.fixture(scope="session")
def server(tmp_path_factory, tiny_model):
    """The stand-in model is on an extra model path."""
    base, extra = tmp_path_factory.mktemp("comfyui"), tmp_path_factory.mktemp("extra")
    shutil.copytree(tiny_model, extra / "stand-in")
    (base / "paths.yaml").write_text(f"extra:\n  depth_boost: {extra}\n")
    for name in PLACEHOLDERS:
        (base / "models" / name).parent.mkdir(parents=True)
        (base / "models" / name).touch()
    # The default cache keeps old results for as long as there is memory, which would hide a leak.
    with comfyui(base, "--extra-model-paths-config", str(base / "paths.yaml"), "--cache-classic") as running:
        yield running


@pytest.fixture(scope="module")
def page(server):
    with frontend(server) as opened:
        yield opened


@pytest.fixture(scope="module", params=CANVASES)
def either_canvas(page, request):
    use_canvas(page, request.param)
    yield
    use_canvas(page, CANVASES[0])


@pytest.fixture
def graph(server):
    return Graph(server)


@pytest.fixture
def backend(graph):
    return graph.add("LoadDepthBackend", model="stand-in")[0]


@pytest.fixture
def photo(graph, image):
    return graph.give(image[None] / 255)[0]
