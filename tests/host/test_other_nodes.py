"""Foreign depth nodes, conversions, files, and values from a stranger's workflow."""

import numpy as np
import pytest
from PIL import Image
from server import Graph, Refused, comfyui
from standins import correlation, error, scene

from depth_boost import Aperture, depth_from_image, depth_of_field, save_depth, to_mask
from depth_boost.boost_core.options import Saving
from depth_boost.models.catalogue import MODELS
from depth_boost.models.locate import fetch

TRUTH = scene(0)[1]


@pytest.fixture
def depth(graph):
    return graph.add("DepthBoostFromImage", image=graph.give(np.dstack([TRUTH] * 3)[None])[0])[0]


def through_foreign_node(graph, image, network, preset, native_size, invert=False):
    crops, plan = graph.add("DepthBoostSplitCrops", image=image, preset=preset, native_size=native_size)
    estimates = graph.add("TestForeignDepth", image=crops, network=network, invert=invert)[0]
    polarity = "near is black" if invert else "near is white"
    return graph.add("DepthBoostMergeCrops", image=image, crop_plan=plan, estimates=estimates, polarity=polarity)[0]


@pytest.mark.parametrize("invert", [False, True])
def test_a_foreign_nodes_resized_8_bit_estimates_are_boosted(graph, invert):
    images, truths = zip(scene(0), scene(1), strict=True)
    batch = graph.give(np.stack(images) / 255)[0]
    single, boosted = graph.run(
        *(through_foreign_node(graph, batch, "brightness", name, 96, invert) for name in ("single", "balanced"))
    )
    for index, truth in enumerate(truths):
        assert correlation(boosted[index], truth) > 0.9 and error(boosted[index], truth) < 0.7 * error(
            single[index], truth
        )


def test_dpt_large_as_a_foreign_node_matches_it_as_a_backend(graph):
    image, backend = graph.add("DepthBoostExampleImage")[0], graph.add("LoadDepthBackend", model="dpt-large")[0]
    native = graph.add("DepthBoost", image=image, backend=backend, preset="fast")[0]
    foreign = through_foreign_node(graph, image, str(fetch(MODELS["dpt-large"], [])), "fast", 384)
    assert correlation(*graph.run(native, foreign)) > 0.93


def test_wrong_or_missing_estimates_are_explained(graph, photo):
    merged = through_foreign_node(graph, photo, "brightness", "fast", 96)
    graph.nodes[merged[0]]["inputs"]["estimates"] = photo
    with pytest.raises(Refused, match=r"Expected \d+ estimates, one for each crop; received 1"):
        graph.run(merged)
    del graph.nodes[merged[0]]["inputs"]["estimates"]
    with pytest.raises(Refused, match=r"Required input is missing.*estimates"):
        graph.run(merged)


def test_a_hint_takes_a_size_or_a_latent(graph, depth):
    latent = graph.add("EmptyLatentImage", width=256, height=128)[0]
    hints = [graph.add("DepthBoostToImage", depth=depth, **size) for size in ({"latent": latent}, {"width": 210})]
    matched, half, mask, near = graph.run(hints[0][0], *hints[1], graph.add("DepthBoostRangeMask", depth=depth)[0])
    assert matched.shape == (1, 128, 256, 3) and half.shape == (1, 150, 210, 3)
    assert (half == mask[..., None]).all()
    assert near[0][TRUTH > 0.6].min() == 1 and near[0][TRUTH < 0.4].max() == 0


def test_a_range_mask_takes_the_photo_as_python_does(graph, depth, photo, image):
    (matte,) = graph.run(graph.add("DepthBoostRangeMask", depth=depth, image=photo)[0])
    assert np.allclose(matte[0], to_mask(TRUTH, 0.5, 1, image=image), atol=1e-3)
    assert not np.allclose(matte[0], to_mask(TRUTH, 0.5, 1), atol=0.1)


def test_depth_of_field_keeps_alpha_and_takes_a_batch_and_a_mask(graph, depth, image):
    rgba = np.stack([np.dstack([image / 255, np.full(TRUTH.shape, alpha)]) for alpha in (1, 0.5)])
    node = graph.add("DepthBoostDepthOfField", image=graph.give(rgba)[0], depth=depth, focus_by="mask")
    with pytest.raises(Refused, match="focus_mask is not connected"):
        graph.run(*node)
    graph.nodes[node[0][0]]["inputs"]["focus_mask"] = graph.give(TRUTH[None] > 0.94)[1]
    blurred, in_focus = graph.run(*node)
    assert np.allclose(blurred[..., 3], rgba[..., 3], atol=1e-4) and not np.allclose(blurred, rgba, atol=0.05)
    assert np.median(in_focus[:, TRUTH > 0.94]) == 1 and in_focus[:, TRUTH < 0.3].max() == 0


def test_a_wired_focus_mask_is_used_unless_it_is_empty_or_another_way_is_chosen(graph, depth, photo):
    def in_focus(mask, **options):
        return graph.add(
            "DepthBoostDepthOfField", image=photo, depth=depth, focus_y=0, focus_mask=graph.give(mask)[1], **options
        )[1]

    subject = TRUTH[None] > 0.94
    auto, by_mask, empty, by_point = graph.run(
        in_focus(subject),
        in_focus(subject, focus_by="mask"),
        in_focus(0 * subject),
        in_focus(subject, focus_by="point"),
    )
    assert np.array_equal(auto, by_mask) and np.array_equal(empty, by_point) and not np.array_equal(auto, empty)


def test_the_lens_node_matches_python_gives_each_frame_its_grain_and_shows_its_radius(graph, depth, image):
    grainy = np.float32(image / 255 + np.random.default_rng(0).normal(0, 0.01, (*TRUTH.shape, 1))).clip(0, 1)
    options = {"blur": 4, "near_blur": 0.5, "far_blur": 2, "keep_matte_sharp": True, "highlight_recovery": 0.5}
    options |= {"wrap": "x"}
    node = graph.add(
        "DepthBoostDepthOfField",
        image=graph.give(np.stack([grainy] * 2))[0],
        depth=depth,
        matte=graph.give(TRUTH[None] > 0.9)[1],
        focus_by="value",
        focus=0.5,
        cats_eye=0.5,
        rim=0.3,
        grain_seed=7,
        **options,
    )
    (found,) = graph.run(node[0])
    for frame, seed in zip(found, (7, 8), strict=True):
        shape = Aperture(cats_eye=0.5, rim=0.3)
        expected = depth_of_field(grainy, TRUTH, 0.5, matte=TRUTH > 0.9, aperture=shape, seed=seed, **options)
        assert np.allclose(frame, expected.image, atol=1e-4)
    assert not np.allclose(*found, atol=0.005)
    # 4% of 420 px, over half the range less half the sharp zone, and doubled.
    assert graph.outputs[node[0][0]]["picker"][0]["largest_radius"] == pytest.approx(16, abs=0.05)


@pytest.mark.parametrize("channels", [1, 2])
def test_depth_of_field_takes_a_grey_image_and_gives_a_colour_one(graph, depth, image, channels):
    grey = np.dstack([image[..., 0] / 255, np.ones(TRUTH.shape)])[None, ..., :channels]
    found, expected = graph.run(
        *(
            graph.add("DepthBoostDepthOfField", image=graph.give(each)[0], depth=depth)[0]
            for each in (grey, image[None] / 255)
        )
    )
    assert found.shape == (1, *TRUTH.shape, channels + 2) and np.allclose(found[..., :3], expected, atol=1e-5)


@pytest.mark.parametrize("form", Saving.declared("format")[0].choices)
def test_saved_files_never_collide_and_load_back(graph, depth, form):
    for far in (10, 11):
        graph.add("DepthBoostSaveDepth", depth=depth, filename_prefix=f"{form}\\é", format=form, far=far)
    graph.run()
    names = [f"é_0000{number}_.{form[:3]}" for number in (1, 2)]
    assert sorted(path.name for path in (graph.server.base / "output" / form).iterdir()) == names
    (loaded,) = graph.run(graph.add("DepthBoostLoadDepth", file=f"{form}\\{names[0]} [output]")[1])
    assert np.allclose(loaded[0, ..., 0], (TRUTH - TRUTH.min()) / np.ptp(TRUTH), atol=1e-5)


def test_a_png_holds_no_workflow_when_the_host_has_metadata_off(tmp_path):
    with comfyui(tmp_path, "--disable-metadata") as server:
        graph = Graph(server)
        graph.add(
            "DepthBoostSaveDepth", depth=graph.add("DepthBoostFromImage", image=graph.give(np.ones((1, 8, 8, 3)))[0])[0]
        )
        graph.run()
    assert set(Image.open(tmp_path / "output" / "depth_00001_.png").info) == {"depth_boost"}


@pytest.mark.parametrize("linked", [False, True])
def test_a_strangers_values_reach_nothing_outside(server, tmp_path, tiny_model, linked):
    """The host checks widgets, but not values that arrive on a link."""
    save_depth(depth_from_image(TRUTH), outside := tmp_path / "private.png")
    for kind, name, value in (
        ("LoadDepthBackend", "model", str(tiny_model)),
        ("LoadDepthBackend", "model", "someone/model"),
        ("DepthBoost", "merger", str(outside)),
        ("DepthBoostLoadDepth", "file", str(outside)),
        ("DepthBoostLoadDepth", "file", "..\\" * 12 + str(outside)),
        ("DepthBoostSaveDepth", "filename_prefix", str(tmp_path / "written")),
        ("DepthBoostSaveDepth", "filename_prefix", "..\\" * 12 + str(tmp_path / "written")),
    ):
        graph = Graph(server)
        image = graph.give(np.ones((1, 8, 8, 3)))[0]
        links = {"image": image, "depth": graph.add("DepthBoostFromImage", image=image)[0]}
        links["backend"] = graph.add("LoadDepthBackend", model="stand-in")[0]
        links = {key: link for key, link in links.items() if key in server.schemas[kind]["input"]["required"]}
        outputs = graph.add(kind, **links, **{name: graph.add("TestText", text=value)[0] if linked else value})
        with pytest.raises(Refused, match=r"not in list|Unknown|not in ComfyUI's input|leads out"):
            graph.run(*([] if isinstance(outputs, str) else outputs[:1]))
    assert list(tmp_path.iterdir()) == [outside]


def test_the_limits_hold_in_a_workflow(graph, depth):
    with pytest.raises(Refused, match="256 megapixels"):
        graph.run(graph.add("DepthBoostToImage", depth=depth, width=16384, height=16384)[0])
    assert graph.server.schemas["SelectPatches"]["input"]["required"]["budget"][1]["max"] == 2000


def test_the_default_model_is_permissive_and_licences_show_where_one_is_chosen(graph):
    choice = graph.server.schemas["LoadDepthBackend"]["input"]["required"]["model"][1]
    assert f"{choice['default']}: Apache-2.0" in choice["tooltip"] and "leres: non-commercial" in choice["tooltip"]
