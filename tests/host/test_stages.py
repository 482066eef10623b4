"""The six stages and the all-in-one node, in a real ComfyUI."""

import io
import json
import re
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
from PIL import Image
from server import ROOT, Refused, text_of
from standins import correlation, scene

from depth_boost import boost, depth_from_image, load_backend, to_grey
from depth_boost.boost_core.options import PRESETS
from depth_boost.files.example import EXAMPLE_PHOTO


def six_stages(graph, image, backend, **values):
    def add(kind, **links):
        names = {
            name for group in ("required", "optional") for name in graph.server.schemas[kind]["input"].get(group, {})
        }
        return graph.add(kind, **links, **{name: value for name, value in values.items() if name in names})

    context = add("ContextEdges", image=image)
    resolution = add("ResolutionSearch", context=context[0], backend=backend)
    base = add("DoubleEstimate", image=image, backend=backend, resolution=resolution[0])
    plan = add("SelectPatches", context=context[0], resolution=resolution[0], base=base[0])
    final = add("MergePatches", image=image, base=base[0], plan=plan[0], backend=backend)
    return {
        "depth": final[0],
        "plan": plan[0],
        "base": base[0],
        "cost": plan[2],
        "previews": [context[1], resolution[3], *base[1:], plan[1]],
    }


def test_dpt_large_boosts_a_4k_photo_alike_in_the_graph_the_command_and_python(graph, dpt_large, tmp_path):
    path = graph.server.base / "input" / "4k.png"
    Image.open(EXAMPLE_PHOTO).resize((3840, 2160)).save(path, compress_level=1)
    # A few patches show that the three agree, and each pass takes seconds.
    settings = replace(PRESETS["fast"], budget=4)
    try:
        image, backend = graph.add("LoadImage", image=path.name)[0], graph.add("LoadDepthBackend", model="dpt-large")[0]
        (in_graph,) = graph.run(six_stages(graph, image, backend, **asdict(settings))["depth"])
        in_python = boost(np.array(Image.open(path)), dpt_large, settings)
        command = ["run", path, "--model", "dpt-large", "--preset", "fast", "--budget", "4"]
        command += ["--device", "cpu", "-o", tmp_path]
        subprocess.check_call([sys.executable, "-m", "depth_boost", *command])
    finally:
        path.unlink()
    grey = to_grey(depth_from_image(in_python)).numpy()
    assert np.abs(in_graph[0] - in_python).max() < 1e-4 * np.ptp(in_python)
    assert np.abs(np.asarray(Image.open(tmp_path / "4k_depth.png")) / 65535 - grey).max() < 1e-4
    # The bird is far nearer than the blur beside it, and its outline is only a few pixels wide.
    assert grey[1080, 1450] > grey[1080, 1900] + 0.4 and np.abs(np.diff(grey[1080, 1450:1900])).max() > 0.15


@pytest.mark.parametrize(("preset", "clip"), [*((name, False) for name in PRESETS), ("fast", True)])
def test_the_six_stages_equal_the_one_node_and_python(graph, backend, tiny_model, preset, clip):
    images = np.stack([np.roll(scene(0, 150, 210)[0], shift, 1) for shift in (0, 3)])
    image = graph.give(images / 255)[0]
    stages = six_stages(graph, image, backend, clip=clip, **asdict(PRESETS[preset]))
    whole = graph.add("DepthBoost", image=image, backend=backend, preset=preset, clip=clip)
    staged, depth, grey, *previews = graph.run(stages["depth"], *whole, *stages["previews"])
    assert np.array_equal(staged, depth)
    assert np.allclose(
        depth, boost(images, load_backend(tiny_model, device="cpu"), preset, clip=clip), atol=1e-4 * np.ptp(depth)
    )
    for picture in (grey, *previews):
        assert picture.shape == (2, 150, 210, 3) and picture.min() >= 0 and 0.1 < picture.max() <= 1.001


@pytest.mark.parametrize(
    "change",
    [
        {"threshold": 0.9},
        {"starved_percent": 0},
        {"high_view": "one pass"},
        {"selection": "paper"},
        {"budget": 20},
        {"snap_edges": False},
        {"merger": "network"},
        {"wrap": "x"},
    ],
    ids=str,
)
def test_every_control_changes_the_result(graph, backend, change):
    image = graph.add("DepthBoostExampleImage", frames=1)[0]
    image = graph.add("ImageScaleBy", image=image, upscale_method="area", scale_by=0.25)[0]
    usual = {"merger": "closed-form"}
    default, changed = graph.run(
        *(six_stages(graph, image, backend, **values)["depth"] for values in (usual, usual | change))
    )
    assert not np.allclose(default, changed, atol=1e-3 * np.ptp(default))


def test_cost_comes_first_then_progress_with_pictures(graph, photo, backend):
    stages = six_stages(graph, photo, backend)
    _, cost = graph.run(stages["depth"], stages["cost"])
    events, node = graph.server.events, stages["depth"][0]
    steps = [
        index for index, event in enumerate(events) if event["type"] == "progress" and event["data"]["node"] == node
    ]
    texts = map(text_of, events[steps[0] :])
    (made,) = (int(found[1]) for text in texts if (found := re.search(r"Made (\d+) passes", text)))
    # A step for each pass, and then the result's.
    assert [events[index]["data"]["value"] for index in steps[-2:]] == [made, 1]
    assert {events[index]["data"]["value"] for index in steps} == set(range(1, made + 1))
    assert made <= int(str(cost).removeprefix("At most ").split()[0])
    assert any(str(cost) in text_of(event) for event in events[: steps[0]])
    assert any(event["type"] == "binary" and b"JFIF" in event["data"] for event in events[steps[0] :])


def test_double_estimate_shows_its_cost_first_and_a_budget_below_it_is_explained(graph, photo, backend):
    (cost,) = graph.run(six_stages(graph, photo, backend, budget=3)["cost"])
    events = graph.server.events
    first_pass = next(index for index, event in enumerate(events) if event["type"] == "progress")
    (base,) = re.fullmatch(r"At most 0 passes.* alone costs (\S+): over the budget of 3\..*", str(cost)).groups()
    assert any(f"costing {base}" in text_of(event) for event in events[:first_pass])


def test_the_picture_left_on_each_node_is_its_result(graph, photo, backend):
    stages = six_stages(graph, photo, backend)
    for link in (stages["base"], stages["depth"], graph.add("DepthBoost", image=photo, backend=backend)[0]):
        (depth,) = graph.run(link)
        last = [event["data"] for event in graph.server.events if event["type"] == "binary"][-1]
        picture = Image.open(io.BytesIO(last[last.index(b"\xff\xd8") :])).convert("L").resize((420, 300))
        below_the_label = np.s_[30:]
        assert correlation(np.array(picture)[below_the_label], depth[0][below_the_label]) > 0.97


def test_a_run_can_be_cancelled_and_the_next_works(graph, backend, image):
    batch = graph.give(np.stack([image] * 8) / 255)[0]
    graph.add("PreviewImage", images=graph.add("DepthBoost", image=batch, backend=backend, preset="max")[1])
    with pytest.raises(Refused, match="interrupted"):
        graph.server.run(graph.nodes, lambda event: event["type"] == "progress" and graph.server.call("/interrupt", {}))
    last = [event["data"] for event in graph.server.events if event["type"] == "progress"][-1]
    assert last["value"] < last["max"] / 2
    graph.nodes[str(len(graph.nodes) - 2)]["inputs"]["preset"] = "single"
    assert graph.server.run(graph.nodes)


def test_the_run_after_running_out_of_memory_works(graph, photo, backend):
    depth = graph.add("DepthBoost", image=photo, backend=graph.add("TestExhaustOnce", backend=backend)[0])[0]
    with pytest.raises(Refused, match="out of memory"):
        graph.run(depth)
    assert np.isfinite(graph.run(depth)).all()


def test_fifty_runs_neither_reload_the_model_nor_grow_memory_and_the_host_can_unload_it(graph, backend):
    source = graph.give(scene(0, 600, 840)[0][None] / 255)[0]
    brighter = graph.add("ImageBlend", image1=source, image2=source, blend_mode="screen")[0]
    memory, loaded = graph.add(
        "TestProbe", after=graph.add("DepthBoost", image=brighter, backend=backend, preset="fast")[0]
    )
    sizes = []
    for run in range(50):
        graph.nodes[brighter[0]]["inputs"]["blend_factor"] = run / 100
        sizes.append(graph.run(memory)[0])
        assert not run or backend[0] not in graph.server.executed()
    # One leaked map a run would be 60 MB.
    assert min(sizes[-10:]) - min(sizes[10:20]) < 30e6
    assert graph.run(loaded)[0] >= 1
    graph.server.call("/free", {"unload_models": True})
    graph.run(source)  # The host acts on that request between runs.
    assert graph.run(graph.add("TestProbe", after=source)[1])[0] == 0


def test_adjustments_do_not_run_the_network_again(graph, photo, backend):
    depth = graph.add("DepthBoost", image=photo, backend=backend)[0]
    weaker = graph.add("DepthBoostStrength", depth=depth)[0]
    grey, blurred = (
        graph.add("DepthBoostToImage", depth=weaker)[0],
        graph.add("DepthBoostDepthOfField", image=photo, depth=weaker)[0],
    )
    before = graph.run(grey, blurred)
    for link, change in ((weaker, {"strength": 0.5}), (grey, {"gamma": 2}), (blurred, {"focus_x": 0.1})):
        graph.nodes[link[0]]["inputs"] |= change
    after = graph.run(grey, blurred)
    assert depth[0] not in graph.server.executed()
    assert not any(map(np.array_equal, before, after, strict=True))


@pytest.mark.parametrize("wrong", ["plan", "base"])
def test_a_plan_or_base_of_another_image_is_refused(graph, photo, backend, wrong):
    right, other = (
        six_stages(graph, each, backend) for each in (photo, graph.give(scene(1, 200, 200)[0][None] / 255)[0])
    )
    graph.nodes[right["depth"][0]]["inputs"][wrong] = other[wrong]
    with pytest.raises(Refused, match=r"made for a 200x200 image.*420x300"):
        graph.run(right["depth"])


@pytest.mark.parametrize(
    ("node", "wrong"),
    [
        ("base", "image"),
        ("plan", "context"),
        ("plan", "base"),
        ("depth", "image"),
        ("depth", "base"),
        ("depth", "plan"),
    ],
)
def test_a_stage_refuses_another_photo_of_the_same_size(graph, photo, backend, node, wrong):
    right, other = (
        six_stages(graph, each, backend, budget=0) for each in (photo, graph.give(scene(1)[0][None] / 255)[0])
    )
    graph.nodes[right[node][0]]["inputs"][wrong] = graph.nodes[other[node][0]]["inputs"][wrong]
    with pytest.raises(Refused, match="different photos"):
        graph.run(right[node])


def test_the_stages_accept_a_graded_copy(graph, photo, backend, image):
    stages, graded = (
        six_stages(graph, photo, backend, budget=9),
        graph.give((image[None] / 255) ** 2 * (1, 0.9, 0.6))[0],
    )
    graph.nodes[stages["base"][0]]["inputs"]["image"] = graph.nodes[stages["depth"][0]]["inputs"]["image"] = graded
    assert np.ptp(graph.run(stages["depth"])) > 0


def test_an_own_base_is_alike_in_the_stages_and_the_one_node(graph, photo, backend):
    truth = scene(0)[1]
    own = graph.add("DepthBoostFromImage", image=graph.give(np.dstack([truth] * 3)[None])[0])[0]
    stages = six_stages(graph, photo, backend)
    graph.nodes[stages["base"][0]]["inputs"]["base"] = own
    no_mask = graph.give(np.zeros((1, 64, 64)))[1]
    staged, whole = graph.run(
        stages["depth"], graph.add("DepthBoost", image=photo, backend=backend, base=own, mask=no_mask)[0]
    )
    assert np.array_equal(staged, whole) and correlation(whole, truth) > 0.98


def test_a_double_estimate_given_as_an_own_base_keeps_its_detail(graph, photo, backend):
    base = six_stages(graph, photo, backend)["base"]
    given, kept = graph.run(
        base,
        graph.add(
            "DepthBoostStrength",
            strength=0,
            depth=graph.add("DepthBoost", image=photo, backend=backend, base=base, preset="single")[0],
        )[0],
    )
    assert np.allclose(given, kept, atol=1e-5)


def test_bars_transparency_and_wrapping_are_alike_in_the_stages_the_one_node_and_python(graph, backend, tiny_model):
    rgba = np.dstack([scene(0, 150, 210)[0], np.full((150, 210), 255, np.uint8)])
    rgba[:20, :, :3] = rgba[-20:, :, :3] = rgba[50:90, 60:120, 3] = 0
    Image.fromarray(rgba).save(path := graph.server.base / "input" / "cutout.png")
    try:
        image, mask = graph.add("LoadImage", image=path.name)[:2]
        options = {"transparency": mask, "wrap": "x"}
        stages = six_stages(graph, image, backend, **options)
        whole = graph.add("DepthBoost", image=image, backend=backend, **options)[0]
        kept = graph.add("DepthBoost", image=image, backend=backend, flatten_blanks=False, **options)[0]
        crops, plan = graph.add("DepthBoostSplitCrops", image=image, preset="fast", native_size=96, **options)
        estimates = graph.add("TestForeignDepth", image=crops, network="brightness", invert=False)[0]
        foreign = graph.add("DepthBoostMergeCrops", image=image, crop_plan=plan, estimates=estimates)[0]
        staged, depth, unflattened, merged, *_ = graph.run(stages["depth"], whole, kept, foreign, *stages["previews"])
    finally:
        path.unlink()
    assert np.array_equal(staged, depth) and np.ptp(unflattened[0, :20]) > 0
    assert np.allclose(
        depth[0], boost(rgba, load_backend(tiny_model, device="cpu"), wrap="x"), atol=1e-4 * np.ptp(depth)
    )
    for found in (depth[0], merged[0]):
        assert found[:20].max() == found[50:90, 60:120].max() == found.min() < found[20:50].min()


def test_an_empty_transparency_mask_means_opaque(graph, photo, backend):
    empty = {"transparency": graph.give(np.zeros((1, 64, 64)))[1]}
    nodes = (graph.add("DepthBoost", image=photo, backend=backend, preset="single", **each)[0] for each in ({}, empty))
    assert np.array_equal(*graph.run(*nodes))


def test_detail_strength_between_the_stages_weakens_the_base_and_nothing_else(graph, photo, backend):
    def through(strength):
        stages = six_stages(graph, photo, backend)
        weaker = graph.add("DepthBoostStrength", depth=stages["base"], strength=strength)[0]
        graph.nodes[stages["depth"][0]]["inputs"]["base"] = graph.nodes[stages["plan"][0]]["inputs"]["base"] = weaker
        return stages["depth"]

    full, almost, none = graph.run(*map(through, (1, 0.9999, 0)))
    assert np.abs(almost - full).max() < 0.005 * np.ptp(full) < np.abs(none - full).mean()


def test_every_node_is_named_documented_and_has_its_frozen_sockets(server):
    ours = {name: schema for name, schema in server.schemas.items() if "depth-boost" in schema["python_module"]}
    stages = {"LoadDepthBackend", "ContextEdges", "ResolutionSearch", "DoubleEstimate", "SelectPatches", "MergePatches"}
    assert {name for name in ours if not name.startswith("DepthBoost")} == stages
    for name, frozen in json.loads((ROOT / "tests/host/sockets.json").read_text()).items():
        inputs = {
            key: spec for group in ("required", "optional") for key, spec in ours[name]["input"].get(group, {}).items()
        }
        assert [[key, spec[0]] for key, spec in inputs.items()][: len(frozen["inputs"])] == frozen["inputs"]
        assert ours[name]["output"][: len(frozen["outputs"])] == frozen["outputs"]
        assert all(set(options) <= set(inputs[key][1]["options"]) for key, options in frozen["options"].items())
    for name, schema in ours.items():
        page = (ROOT / "web" / "docs" / f"{name}.md").read_text()
        for key, spec in (schema["input"]["required"] | schema["input"].get("optional", {})).items():
            assert spec[1]["tooltip"] and f"`{key}`" in page, (name, key)
