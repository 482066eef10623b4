"""Video in the real host: the node, and both templates."""

import numpy as np
import pytest
from browser import open_template, queue, set_widget
from footage import FILM_RATE, panning, read_video, tone_times, write_video
from server import Refused

from depth_boost import boost_video, load_backend, to_grey


@pytest.fixture(scope="module")
def clip(server):
    """A second of film with sound, of which some frames repeat."""
    return write_video(server.base / "input" / "clip.mp4", panning(12).repeat(2, 0), sound="aac")


def saved(server, outputs):
    (file,) = (each for output in outputs.values() for each in output.get("images", ()) if each["type"] == "output")
    return server.base / "output" / file["subfolder"] / file["filename"]


def depth_video(graph, video, backend, **options):
    (depth,) = graph.add("DepthBoostVideo", video=video, backend=backend, preset="single", **options)
    graph.add("SaveVideo", video=depth, codec="auto")
    return saved(graph.server, graph.server.run(graph.nodes))


@pytest.mark.parametrize("template", ["clip", "video"])
def test_a_template_keeps_every_frame_the_rate_and_the_sound(clip, page, server, template):
    open_template(page, template)
    for node in ("DepthBoost", "DepthBoostVideo"):
        set_widget(page, node, "preset", "single")
    path = saved(server, queue(page, server))
    pixels, _, rate = read_video(path)
    assert pixels.shape == (24, 96, 128, 3) and float(rate) == pytest.approx(float(FILM_RATE), abs=0.001)
    assert tone_times(path) == pytest.approx(tone_times(clip), abs=0.03)


def test_the_node_equals_python(clip, graph, backend, tiny_model):
    path = depth_video(graph, graph.add("LoadVideo", file=clip.name)[0], backend, polarity="near is black")
    maps = boost_video(clip, load_backend(tiny_model, device="cpu"), "single")
    assert np.abs(1 - read_video(path)[0][..., 1] - np.stack([to_grey(depth) for depth in maps])).mean() < 0.004
    assert any(event["type"] in ("progress", "progress_state") for event in graph.server.events)


def test_a_trim_is_honoured(clip, graph, backend):
    (whole,) = graph.add("LoadVideo", file=clip.name)
    path = depth_video(graph, graph.add("Video Slice", video=whole, start_time=0.25, duration=0.5)[0], backend)
    assert read_video(path)[1] == [index / FILM_RATE for index in range(12)]
    assert tone_times(path) == pytest.approx([0.25, 0.5], abs=0.03)


def test_a_crop_is_honoured(clip, graph, backend):
    (cropped,) = graph.add("TestCropVideo", video=graph.add("LoadVideo", file=clip.name)[0], width=64)
    assert read_video(depth_video(graph, cropped, backend))[0].shape == (24, 96, 64, 3)


def test_a_video_made_of_images_is_taken(graph, backend):
    (video,) = graph.add("CreateVideo", images=graph.give(panning(3) / 255)[0], fps=12)
    assert read_video(depth_video(graph, video, backend))[2] == 12


def test_cancelling_leaves_no_file(graph, backend, server):
    long = write_video(server.base / "input" / "long.mp4", panning(300, 1))
    (depth,) = graph.add("DepthBoostVideo", video=graph.add("LoadVideo", file=long.name)[0], backend=backend)
    graph.add("SaveVideo", video=depth, codec="auto")
    before = set((server.base / "temp").iterdir())
    with pytest.raises(Refused, match="interrupted"):
        server.run(graph.nodes, lambda event: event["type"] == "progress" and server.call("/interrupt", {}))
    assert set((server.base / "temp").iterdir()) == before


def test_the_stages_take_a_clip_whose_last_frame_is_unlike_its_first(graph, backend):
    image = graph.give(panning(5, 12) / 255)[0]
    context = graph.add("ContextEdges", image=image, clip=True)[0]
    resolution = graph.add("ResolutionSearch", context=context, backend=backend)[0]
    base = graph.add("DoubleEstimate", image=image, backend=backend, resolution=resolution, high_view="none")[0]
    assert graph.run(base)[0].shape == (5, 96, 128)
