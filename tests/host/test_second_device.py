"""The nodes in a real ComfyUI whose device is the simulated one."""

import shutil

import numpy as np
from server import Graph, comfyui
from standins import correlation
from test_other_nodes import through_foreign_node
from test_stages import six_stages


def outputs_of_every_node_that_uses_the_device(server, image):
    graph = Graph(server)
    photo, mask = graph.give(image[None] / 255)[0], graph.give(image[None, ..., 0] > 100)[1]
    backend = graph.add("LoadDepthBackend", model="stand-in", precision="float32")[0]
    stages = six_stages(graph, photo, backend, budget=12)
    whole = graph.add("DepthBoost", image=photo, backend=backend, preset="fast", base=stages["depth"], mask=mask)
    # The same map on both devices, since what is in focus is a threshold on it.
    given = graph.add("DepthBoostFromImage", image=photo)[0]
    lens = graph.add("DepthBoostDepthOfField", image=photo, depth=given, focus_by="mask", focus_mask=mask, blur=4)
    matte = graph.add("DepthBoostRangeMask", depth=whole[0], image=photo)[0]
    foreign = through_foreign_node(graph, photo, "brightness", "fast", 96)
    *outputs, launches = graph.run(
        stages["depth"], *stages["previews"], *whole, *lens, matte, foreign, graph.add("TestLaunches", after=lens[0])[0]
    )
    return outputs, launches


def test_the_nodes_give_what_they_give_on_the_cpu(server, tmp_path, tiny_model, image, monkeypatch):
    expected, launches = outputs_of_every_node_that_uses_the_device(server, image)
    assert launches == 0
    shutil.copytree(tiny_model, tmp_path / "models" / "depth_boost" / "stand-in")
    monkeypatch.setenv("DEPTH_BOOST_TEST_SECOND_DEVICE", "1")
    with comfyui(tmp_path) as simulated:
        found, launches = outputs_of_every_node_that_uses_the_device(simulated, image)
    assert launches > 1000
    for one, other in zip(found, expected, strict=True):
        assert np.array_equal(one, other) or correlation(one, other) > 0.999
