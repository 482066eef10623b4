"""Where networks come from: the host's own loaders, a download, and other packs' nodes in batches."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from browser import open_template, queue, set_widget
from hub import serving
from portraits import write_heic
from server import ROOT, Graph, Refused, comfyui, text_of
from standins import correlation, scene

HOST = os.environ.get("DEPTH_BOOST_COMFYUI", ROOT / ".cache" / "ComfyUI")


@pytest.fixture(scope="module")
def hub(tiny_model):
    with serving(tiny_model) as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory, hub):
    """A host with an empty cache of models, and neither OpenCV nor a HEIC decoder."""
    base = tmp_path_factory.mktemp("comfyui")
    (checkpoints := base / "models" / "geometry_estimation").mkdir(parents=True)
    subprocess.check_call([sys.executable, Path(__file__).with_name("random_weights.py"), checkpoints], cwd=HOST)
    (base / "sitecustomize.py").write_text("import sys; sys.modules['cv2'] = sys.modules['pi_heif'] = None")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": base / "hub", "PYTHONPATH": base}.items():
            patch.setenv(name, str(value))
        with comfyui(base) as running:
            patch.undo()
            yield running


def test_a_portrait_in_a_host_without_its_decoder_names_the_remedy(graph, server):
    write_heic(server.base / "temp" / "portrait.heic")
    with pytest.raises(Refused, match="pip install pi-heif"):
        graph.run(graph.add("DepthBoostLoadDepth", file="portrait.heic [temp]")[0])


def test_depth_anything_3_matches_the_hosts_own_node_and_has_its_sky_at_the_far_end(graph):
    photo = graph.give(scene(0, 504, 504)[0][None] / 255)[0]
    model = graph.add("LoadDA3Model", model_name="random_da3.safetensors", weight_dtype="fp32")[0]
    backend = graph.add("DepthBoostHostBackend", model=model)[0]
    crop = graph.add("DepthBoostSplitCrops", image=photo, preset="single", native_size=504, flatten_blanks=False)[0]
    geometry = graph.add("DA3Inference", da3_model=model, image=crop, mode="mono")[0]
    ours = graph.add("DepthBoost", image=photo, backend=backend, preset="single", flatten_blanks=False)[0]
    origin = graph.add("DepthBoostStrength", depth=ours, strength=0)[0]
    found, depth, sky = graph.run(origin, *(graph.add("TestItem", of=geometry, key=key)[0] for key in ("depth", "sky")))
    is_sky = sky >= 0.3
    assert 0.01 < is_sky.mean() < 0.99 and correlation(found[~is_sky], 1 / depth[~is_sky]) > 0.99
    assert np.quantile(found[is_sky], 0.95) < 0.01 * found[~is_sky].mean()


def test_moge_runs_in_batches_with_its_sky_at_the_far_end(graph):
    model = graph.add("LoadMoGeModel", model_name="random_moge.safetensors")[0]
    crops = graph.give(np.stack([scene(seed, 518, 518)[0] for seed in (0, 1)]) / 255)[0]
    backend = graph.add("DepthBoostHostBackend", model=model)[0]
    found, distances = graph.run(*graph.add("TestPredict", backend=backend, model=model, crops=crops))
    assert 0.01 < np.isinf(distances).mean() < 0.99 and np.allclose(found, (1 / distances).clip(0), rtol=1e-3)
    photo = graph.give(scene(0)[0][None] / 255)[0]
    assert graph.run(graph.add("DepthBoost", image=photo, backend=backend, preset="single")[0])[0].std() > 0


def test_moges_failure_on_a_cpu_has_its_remedy(graph):
    """It fails wherever it must resize a crop itself."""
    model = graph.add("LoadMoGeModel", model_name="random_moge.safetensors")[0]
    backend, strip = (
        graph.add("DepthBoostHostBackend", model=model)[0],
        graph.give(scene(0, 20, 2000)[0][None] / 255)[0],
    )
    with pytest.raises(Refused, match="--fp32-text-enc"):
        graph.run(graph.add("DepthBoost", image=strip, backend=backend, preset="single")[0])


def test_a_download_shows_its_failure_and_its_progress_and_is_cancelled_and_resumed(server, hub):
    def texts():
        return "".join(map(text_of, server.events))

    def cancel(event):
        if "MB/s" in text_of(event) and "at 0.0 " not in text_of(event):
            threading.Thread(target=server.call, args=("/interrupt", {})).start()

    graph = Graph(server)
    graph.add("TestEnd", value=graph.add("LoadDepthBackend", model="dpt-large")[0])
    hub.status = 403
    with pytest.raises(Refused, match="refused access"):
        server.run(graph.nodes)
    assert "refused access" in texts()
    hub.status, hub.limit, hub.stalls = None, 100_000, True
    with pytest.raises(Refused, match="interrupted"):
        server.run(graph.nodes, cancel)
    assert "Cancelled" in texts().rpartition("MB/s")[2]
    hub.limit, hub.stalls = None, False
    server.run(graph.nodes)
    assert "Licence" in texts() and hub.requests[1][1] > 0


@pytest.mark.usefixtures("either_canvas")
def test_the_node_puts_the_remedy_first_and_does_not_stay_on_downloading_after_cancel(page, server, hub, monkeypatch):
    open_template(page, "quick_start")
    set_widget(page, "LoadDepthBackend", "model", "depth-anything-v2-small")
    text = page.locator("depth-boost-text:visible")
    monkeypatch.setattr(hub, "status", 403)
    with pytest.raises(Refused, match="refused access"):
        queue(page, server)
    assert text.filter(has_text="refused access").inner_text().startswith("Models already on disk")
    page.keyboard.press("Escape")

    for name, value in {"status": None, "limit": 100_000, "stalls": True}.items():
        monkeypatch.setattr(hub, name, value)
    page.get_by_test_id("queue-button").click()
    text.filter(has_text="MB/s").wait_for()
    page.evaluate("app.extensionManager.command.execute('Comfy.Interrupt')")
    assert "Downloading" not in text.filter(has_text="Cancelled").inner_text()


@pytest.mark.parametrize("size", [(300, 420), (400, 400)])
def test_crops_go_in_a_few_batches_and_give_the_same_map(graph, size):
    photo, results = graph.give(scene(0, *size)[0][None] / 255)[0], []
    for batch in ({}, {"batch_size": 64}):
        crops, plan = graph.add("DepthBoostSplitCrops", image=photo, preset="balanced", native_size=96, **batch)
        merged = graph.add(
            "DepthBoostMergeCrops", image=photo, crop_plan=plan, estimates=graph.add("TestGrey", image=crops)[0]
        )
        results.append(graph.run(merged[0], graph.add("TestCount", items=crops)[0]))
    (singly, many), (batched, few) = results
    assert few <= 3 and many > 20 and np.array_equal(singly, batched)
