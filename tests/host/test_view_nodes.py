"""Parallax and the stereo nodes in the real host."""

import av
import numpy as np
import pytest
from browser import inputs_of, open_template, queue, set_widget
from footage import panning, read_video, tone_times, write_video
from server import Refused
from standins import scene

from depth_boost import parallax, stereo

IMAGE, TRUTH = scene(0, 120, 160)
SHORT = {"seconds": 0.5, "rate": 8}


@pytest.fixture
def links(graph):
    depth = graph.add("DepthBoostFromImage", image=graph.give(np.dstack([TRUTH] * 3)[None])[0])[0]
    return {"image": graph.give(IMAGE[None] / 255)[0], "depth": depth}


def saved(server, outputs):
    (file,) = (each for output in outputs.values() for each in output.get("images", ()) if each["type"] == "output")
    return server.base / "output" / file["subfolder"] / file["filename"]


def test_parallax_gives_pythons_frames_video_and_mask_with_a_matte_and_a_plate(graph, links):
    matte, plate = np.float32(TRUTH > 0.6), np.float32(IMAGE[::-1] / 255)
    links |= {"matte": graph.give(matte[None])[1], "plate": graph.give(plate[None])[0], "move": "dolly", **SHORT}
    film = parallax(np.float32(IMAGE / 255), TRUTH, None, "dolly", matte=matte, plate=plate, **SHORT)
    graph.add("SaveVideo", video=graph.add("DepthBoostParallax", **links)[0], codec="auto")
    video, *made = graph.add("DepthBoostParallax", result="frames", **links)
    frames, mask = graph.run(*made)
    assert np.abs(frames - np.stack(list(film))).mean() < 1e-4 and np.abs(mask[0] - film.uncovered()).mean() < 1e-3
    pixels, _, rate = read_video(saved(graph.server, graph.outputs))
    assert rate == 8 and np.abs(pixels - frames).mean() < 0.01
    with pytest.raises(Refused, match="result to video"):
        graph.run(graph.add("GetVideoComponents", video=video)[0])


def test_parallax_refuses_a_batch_and_frames_that_cannot_fit(graph, links):
    with pytest.raises(Refused, match="one photo"):
        graph.run(graph.add("DepthBoostParallax", **links | {"image": graph.give([IMAGE / 255] * 2)[0]})[2])
    large = graph.add(
        "ImageScale", image=links["image"], width=2000, height=1500, crop="disabled", upscale_method="area"
    )
    with pytest.raises(Refused, match="Set result to video"):
        graph.run(
            graph.add("DepthBoostParallax", **links | {"image": large[0]}, result="frames", seconds=60, rate=120)[2]
        )


def test_cancelling_parallax_leaves_no_file(graph, links, server):
    graph.add("SaveVideo", video=graph.add("DepthBoostParallax", seconds=60, rate=120, **links)[0], codec="auto")
    before = set((server.base / "temp").iterdir())
    with pytest.raises(Refused, match="interrupted"):
        server.run(graph.nodes, lambda event: event["type"] == "progress" and server.call("/interrupt", {}))
    assert set((server.base / "temp").iterdir()) == before


def test_stereo_equals_python_on_a_batch_and_names_its_layout(graph, links):
    images = np.float32([IMAGE / 255, IMAGE / 500])
    links["image"] = graph.give(images)[0]
    image, mask, name = graph.add("DepthBoostStereo", layout="top and bottom", pivot_by="value", pivot=0, **links)
    key = graph.add("SaveImage", images=image, filename_prefix=name)
    found, expected = graph.run(image, mask), stereo(images, TRUTH, 0, layout="top and bottom")
    assert all(np.abs(ours - theirs).mean() < 1e-3 for ours, theirs in zip(found, expected, strict=True))
    assert graph.outputs[key[0][0]]["images"][0]["filename"].startswith("stereo_TB_")


def test_the_video_template_keeps_its_sound_and_tag_and_a_click_sets_the_screen(page, server):
    clip = write_video(server.base / "input" / "clip.mp4", panning(2).repeat(9, 0), sound="aac")
    try:
        open_template(page, "video_stereo")
        set_widget(page, "DepthBoostVideo", "preset", "single")
        set_widget(page, "DepthBoostVideoStereo", "layout", "half side by side")
        path = saved(server, queue(page, server))
        assert path.name.startswith("stereo_LR_") and tone_times(path) == pytest.approx(tone_times(clip), abs=0.03)
    finally:
        clip.unlink()
    with av.open(str(path)) as container:
        assert next(container.decode(video=0)).side_data.get("STEREO3D") is not None
    page.locator("depth-boost-picker canvas:visible").click()
    inputs = inputs_of(page, "DepthBoostVideoStereo")
    assert inputs["pivot_by"] == "point" and inputs["pivot_x"] == pytest.approx(0.5, abs=0.02)
