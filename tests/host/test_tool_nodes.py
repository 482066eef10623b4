"""The tools, Load Photo, Depth To Image's latents, and the names of files, in a real ComfyUI."""

import json

import numpy as np
import pytest
from PIL import Image
from portraits import write_heic
from server import Refused, text_of
from standins import scene
from windows import faults

from depth_boost import edit_depth, load_depth, to_height, to_normals

TRUTH = scene(0)[1]
AWKWARD_PREFIXES = (
    'a<b>c:d"e|f?g*h\x01',
    "aux/Con.backup/nul .x/name",
    "com¹/conin$/name",
    "dots.../spaces  /. /name. ",
    "%date:yyyy-MM-dd hh:mm%/%date:h:m:s%",
    "%width%:%height%",
    "😀" * 300,
    "",
)


@pytest.fixture
def depth(graph):
    return graph.add("DepthBoostFromImage", image=graph.give(np.dstack([TRUTH] * 3)[None])[0])[0]


def test_chained_edits_and_their_relief_match_python(graph, depth, photo, image):
    stroke = np.indices(TRUTH.shape)[0] < 100
    mask, nothing = graph.give(stroke[None])[1], graph.give(np.zeros((1, 64, 64)))[1]
    for options in ({"action": "offset", "image": photo}, {"action": "smooth"}, {"mask": nothing}):
        depth = graph.add("DepthBoostEdit", **{"depth": depth, "mask": mask} | options)[0]
    relief = graph.add("DepthBoostToNormals", depth=depth, convention="DirectX", strength=2, compression=0.8)
    edited, normals, height, heights = graph.run(depth, *relief)
    expected = edit_depth(edit_depth(TRUTH, stroke, "offset", image=image), stroke, "smooth")
    assert np.abs(edited[0] - expected).mean() < 1e-4 < np.abs(edited[0] - TRUTH).mean()
    assert np.allclose(normals, to_normals(edited, "DirectX", strength=2, compression=0.8), atol=2e-3)
    assert np.allclose(heights, to_height(edited, 0.8), atol=1e-4) and (height == heights[..., None]).all()


def test_strokes_are_round_and_erase_and_bad_ones_are_refused(graph, photo):
    line = {"width": 20, "erases": False, "points": [[0.25, 0.5], [0.75, 0.5]]}
    dab = {"width": 10, "erases": True, "points": [[0.5, 0.5]]}
    (link,) = graph.add("DepthBoostPaintMask", image=photo, strokes=json.dumps([line, dab]))
    (mask,) = graph.run(link)
    assert mask.shape == (1, 300, 420) and mask.sum() == pytest.approx(210 * 60 + np.pi * (30**2 - 15**2), rel=0.04)
    wrongs = ({"width": 1e9}, {"points": [[0, 1e30]]}, {"points": [[0.5]]}, {"points": [[0, 0]] * 20_001}, {"x": 0})
    for text in ("[", "7", "[" * 10_000, *(json.dumps([line | wrong]) for wrong in wrongs)):
        graph.nodes[link[0]]["inputs"]["strokes"] = text
        with pytest.raises(Refused, match="Press clear"):
            graph.run(link)


def test_load_photo_gives_what_load_image_gives_and_reads_only_the_hosts_folders(graph, image, tmp_path):
    Image.fromarray(np.dstack([image, image[..., 0]])).save(path := graph.server.base / "input" / "cutout é.PNG")
    try:
        outputs = graph.run(
            *graph.add("DepthBoostPhoto", photo=path.name), *graph.add("LoadImage", image=path.name)[:2]
        )
    finally:
        outside = path.rename(tmp_path / "private.png")
    assert np.allclose(outputs[0], outputs[2], atol=1e-6) and np.allclose(outputs[1], outputs[3], atol=1e-6)
    graph.nodes.clear()
    for name in (str(outside), graph.add("TestText", text=str(outside))[0]):
        with pytest.raises(Refused, match="not in ComfyUI's input"):
            graph.run(graph.add("DepthBoostPhoto", photo=name)[0])


@pytest.mark.parametrize(
    "kind",
    [
        "EmptyLatentImage",
        "EmptySD3LatentImage",
        "EmptyFlux2LatentImage",
        "EmptyHunyuanImageLatent",
        "EmptyChromaRadianceLatentImage",
        "EmptyHunyuanLatentVideo",
        "EmptyHunyuanVideo15Latent",
        "EmptyLTXVLatentVideo",
        "EmptyMochiLatentVideo",
        "EmptyCosmosLatentVideo",
        "EmptyQwenImageLayeredLatentImage",
    ],
)
@pytest.mark.parametrize("stated", [True, False])
def test_a_hint_has_the_size_of_each_of_cores_latents_and_shows_it(graph, depth, kind, stated):
    """A sampler drops a latent's stated ratio, and an encoded image has none."""
    latent = graph.add(kind, width=832, height=1216)[0]
    latent = latent if stated else graph.add("TestBareLatent", latent=latent)[0]
    assert graph.run(graph.add("DepthBoostToImage", depth=depth, latent=latent)[1])[0].shape == (1, 1216, 832)
    assert any("832x1216" in text_of(event) for event in graph.server.events)


def test_an_unknown_latents_ratio_can_be_given_and_a_sound_is_refused(graph, depth):
    latent = graph.add("StableCascade_EmptyLatentImage", width=832, height=1216)[1]
    (hint,) = graph.run(graph.add("DepthBoostToImage", depth=depth, latent=latent, latent_ratio=4)[1])
    assert hint.shape == (1, 1216, 832)
    with pytest.raises(Refused, match="not of a picture"):
        graph.run(graph.add("DepthBoostToImage", depth=depth, latent=graph.add("EmptyLatentAudio")[0])[1])


def test_a_range_mask_takes_its_limits_in_either_order(graph, depth):
    masks = (graph.add("DepthBoostRangeMask", depth=depth, far=far, near=1 - far)[0] for far in (0.3, 0.7))
    forwards, backwards = graph.run(*masks)
    assert np.allclose(forwards, backwards, atol=1e-4) and 0 < forwards.mean() < 1


def test_a_batch_of_depth_images_shares_its_range_unless_that_is_switched_off(graph):
    frames = np.stack([TRUTH / 2] * 2)[..., None].repeat(3, 3)
    frames[1, :50, :50] = 1
    maps = (
        graph.add("DepthBoostFromImage", image=graph.give(frames)[0], **each)[0]
        for each in ({}, {"shared_range": False})
    )
    shared, apart = graph.run(*[graph.add("DepthBoostToImage", depth=each)[1] for each in maps])
    assert np.array_equal(shared[0, 50:], shared[1, 50:]) and not np.allclose(apart[0, 50:], apart[1, 50:], atol=0.1)


def test_every_name_that_the_nodes_write_is_legal_on_windows(graph, depth, photo):
    graph.add("DepthBoostDepthOfField", image=photo, depth=depth)
    graph.add("DepthBoostEdit", depth=depth, mask=graph.add("DepthBoostPaintMask", image=photo)[0])
    for prefix in AWKWARD_PREFIXES:
        for form in ("png", "exr"):
            graph.add("DepthBoostSaveDepth", depth=depth, filename_prefix=f"windows/{prefix}", format=form)
    graph.run()
    base = graph.server.base
    assert len(list(base.glob("output/windows/**/*_0000?_.*"))) == 2 * len(AWKWARD_PREFIXES)
    assert not faults([path.relative_to(base) for name in ("output", "temp") for path in (base / name).rglob("*")])


def test_a_portraits_own_distances_are_boosted_and_saved_with_either_end_or_both_replaced(graph, server, backend):
    path = write_heic(server.base / "temp" / "portrait.heic", (0.02, 0.25))
    base = graph.add("DepthBoostLoadDepth", file="portrait.heic [temp]")[0]
    image = graph.add("DepthBoostPhoto", photo="portrait.heic [temp]")[0]
    depth = graph.add("DepthBoost", image=image, backend=backend, base=base, preset="fast")[0]
    cases = {(4, 50): {}, (4, 90): {"far": 90}, (2, 50): {"near": 2}, (1, 10): {"rescale": True}}
    keys = [graph.add("DepthBoostSaveDepth", depth=depth, format="exr-distance", **each) for each in cases.values()]
    graph.run()
    path.unlink()
    for key, expected in zip(keys, cases, strict=True):
        far, near = load_depth(server.base / "output" / graph.outputs[key]["files"][0]["filename"]).range(0)
        assert (1 / near, 1 / far) == pytest.approx(expected, rel=0.15)
