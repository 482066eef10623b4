"""Video in the real host: the nodes, and their templates."""

import numpy as np
import pytest
from browser import inputs_of, open_template, queue, set_widget
from footage import FILM_RATE, panning, read_video, tone_times, two_walls, wall_sharpness, write_video
from lenses import UNUSUAL_LENS, as_keywords
from server import Refused, text_of

from depth_boost import boost_video, depth_from_clip, depth_of_field_video, load_backend, save_depth_video, to_grey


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


@pytest.mark.parametrize("template", ["clip", "video", "video_depth_of_field"])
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


@pytest.fixture(scope="module")
def walls(server):
    frames, depths = two_walls(10)
    source = write_video(server.base / "input" / "walls.mp4", frames, rate=10)
    save_depth_video(depth_from_clip(depths), source.with_stem("walls_depth"), source, "near is black")
    return source, source.with_stem("walls_depth")


def test_the_lens_node_pulls_the_focus_as_python_does(walls, graph, server, tmp_path):
    video, depth = (graph.add("LoadVideo", file=each.name)[0] for each in walls)
    lens = UNUSUAL_LENS | {"cats_eye": 0}
    inputs = {"grain_seed" if name == "seed" else name: value for name, value in lens.items()}
    focus = {"focus_x": 0.25, "pull_by": "point", "pull_x": 0.75, "pull_start": 0.2, "pull_end": 0.7}
    (blurred,) = graph.add("DepthBoostVideoDepthOfField", video=video, depth=depth, **focus, **inputs)
    graph.add("SaveVideo", video=blurred, codec="auto")
    found = read_video(saved(server, server.run(graph.nodes)))[0]
    pull = {"pull_to": (0.75, 0.5), "pull_start": 0.2, "pull_end": 0.7}
    depth_of_field_video(*walls, tmp_path / "b.mp4", (0.25, 0.5), **pull, **as_keywords(lens))
    assert np.array_equal(found, read_video(tmp_path / "b.mp4")[0])
    first, last = wall_sharpness(found[[0, -1]])
    assert first[0] > 3 * first[1] and last[1] > 3 * last[0]


def test_cancelling_the_lens_leaves_no_video(graph, server):
    (video,) = graph.add("LoadVideo", file=write_video(server.base / "input" / "grey.mp4", two_walls(400)[0]).name)
    graph.add("SaveVideo", video=graph.add("DepthBoostVideoDepthOfField", video=video, depth=video)[0], codec="auto")
    before = set(server.base.glob("temp/*.mp4"))
    with pytest.raises(Refused, match="interrupted"):
        server.run(graph.nodes, lambda event: "Frames written" in text_of(event) and server.call("/interrupt", {}))
    assert set(server.base.glob("temp/*.mp4")) == before


@pytest.mark.usefixtures("either_canvas")
def test_a_click_sets_the_focus_and_a_shift_click_the_pull(clip, page, server):
    open_template(page, "video_depth_of_field")
    set_widget(page, "DepthBoostVideo", "preset", "single")
    queue(page, server)
    canvas = page.locator("depth-boost-picker canvas").locator("visible=true")
    page.get_by_text("Click to focus. Shift-click").wait_for()
    box = canvas.bounding_box()
    canvas.click(position={"x": box["width"] / 4, "y": box["height"] / 2})
    canvas.click(position={"x": box["width"] * 3 / 4, "y": box["height"] / 4}, modifiers=["Shift"])
    inputs = inputs_of(page, "DepthBoostVideoDepthOfField")
    assert inputs["focus_by"] == inputs["pull_by"] == "point"
    assert [inputs[name] for name in ("focus_x", "pull_x", "pull_y")] == pytest.approx([0.25, 0.75, 0.25], abs=0.02)
