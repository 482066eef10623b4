"""Pictures that are not plain photos: cutouts, bars, plain backdrops, blank frames, and pictures that wrap."""

from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
import torch
from standins import SPEC, backend, correlation, look, scene

from depth_boost import boost, boost_video, plan, to_grey
from depth_boost.boost_core.ops import Box
from depth_boost.files.example import EXAMPLE_PHOTO
from depth_boost.files.photos.images import read_image, read_srgb

HEIGHT, WIDTH = 180, 320
PHOTO = cv2.resize(read_image(EXAMPLE_PHOTO).pixels, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).clip(40, 230)
ROWS, COLUMNS = np.indices((HEIGHT, WIDTH))
DISC = np.hypot(ROWS - 90, COLUMNS - 160) < 60
PRESETS = pytest.mark.parametrize("preset", ["single", "balanced"])


def inventive(crops):
    """Like a real network, it sees a slope in everything, plain or not."""
    height, width = crops.shape[2:]
    return look(crops) + torch.linspace(0, 1, height)[:, None] + torch.linspace(0, 1, width)


def seeing(depth):
    """A network whose single pass is this map."""
    return backend(lambda _: torch.from_numpy(np.float32(depth))[None])


def through_jpeg(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)


def bordered(sides, level=0, image=PHOTO):
    return cv2.copyMakeBorder(image, *sides, cv2.BORDER_CONSTANT, value=(level,) * 3)


def content_of(image, **options):
    return plan(image, SPEC, "single", **options)[0].framing.content


@PRESETS
def test_transparent_pixels_are_farthest_and_their_colour_changes_nothing(preset):
    cutouts = [np.dstack([np.where(DISC[..., None], PHOTO, hidden), DISC * 255]) for hidden in (0, 255 - PHOTO)]
    first, second = (boost(each.astype(np.uint8), backend(inventive), preset) for each in cutouts)
    assert np.array_equal(first, second)
    assert np.array_equal(to_grey(first) > 0.02, DISC)


def test_a_cutouts_rim_keeps_its_depth_where_the_networks_outline_sags():
    sagging = cv2.GaussianBlur(np.float32(DISC), (0, 0), 1.2)
    depth = boost(np.dstack([PHOTO / 255, DISC]), seeing(cv2.resize(sagging, (168, 96))), "single")
    assert sagging[DISC].min() < 0.6 and depth[DISC].min() > 0.85


def test_a_cutout_stays_one_at_any_strength_and_over_an_own_base():
    cutout = np.dstack([PHOTO / 255, DISC])
    for options in ({"strength": 0}, {"base": ROWS * 1.0}):
        assert np.array_equal(to_grey(boost(cutout, backend(inventive), "fast", **options)) > 0.02, DISC)


def test_each_frame_of_a_clip_has_its_own_transparency():
    discs = [np.roll(DISC, shift, 1) for shift in (0, 4)]
    maps = boost(np.stack([np.dstack([PHOTO / 255, disc]) for disc in discs]), backend(), "single", clip=True)
    assert all(depth[disc].min() > depth[~disc].max() for depth, disc in zip(maps, discs, strict=True))


def test_a_tiffs_saved_selection_is_not_transparency(tmp_path):
    pixels = np.dstack([PHOTO.astype(np.uint16) * 257, DISC * np.uint16(65535)])
    tifffile.imwrite(tmp_path / "selection.tif", pixels, photometric="rgb", extrasamples=["unspecified"])
    assert np.array_equal(read_image(tmp_path / "selection.tif").pixels, pixels[..., :3])


@PRESETS
@pytest.mark.parametrize(
    ("sides", "level"),
    [((30, 30, 0, 0), 0), ((0, 0, 400, 400), 16), ((20, 41, 25, 25), 0), ((12, 40, 12, 12), 255)],
    ids=["letterbox", "pillarbox", "border", "white frame"],
)
def test_bars_change_nothing_inside_them_and_come_back_flat_and_far(sides, level, preset):
    found, alone = (boost(each, backend(inventive), preset) for each in (bordered(sides, level), PHOTO))
    assert np.array_equal(found, cv2.copyMakeBorder(alone, *sides, cv2.BORDER_CONSTANT, value=float(alone.min())))


def test_bars_are_found_through_jpeg_subtitles_and_darkness():
    titled = cv2.putText(bordered((37, 37, 0, 0)), "a subtitle", (90, 240), 0, 0.7, (255,) * 3)
    dark = bordered((37, 37, 0, 0), image=np.where((ROWS + COLUMNS > 250)[..., None], PHOTO, 0).astype(np.uint8))
    for image in (through_jpeg(bordered((37, 37, 0, 0))), titled, dark):
        assert content_of(image) == Box(37, 0, HEIGHT, WIDTH)


def test_a_sky_a_silhouette_a_card_and_a_gradient_are_not_bars():
    hills = np.where((130 + 15 * np.sin(COLUMNS / 30) < ROWS)[..., None], 0, PHOTO).astype(np.uint8)
    card = bordered((40,) * 4, image=np.full_like(PHOTO, 200))
    for image in (hills, card, bordered((50, 0, 0, 0), 255), bordered((0, 50, 0, 0)), scene(0)[0], COLUMNS / 600):
        assert content_of(image).size == image.shape[:2]


def test_dark_pillars_and_a_mug_with_a_handle_are_not_bars():
    grain = np.random.default_rng(0).normal(12, 2.5, (HEIGHT, WIDTH, 1)).clip(0).astype(np.uint8)
    pillars = [np.where(part[..., None], grain, PHOTO) for part in (COLUMNS < 80, abs(COLUMNS - 160) > 100)]
    handle = abs(np.hypot(ROWS - 90, COLUMNS - 210) - 35) < 5
    mug = np.where(((abs(COLUMNS - 160) < 50) & (abs(ROWS - 90) < 80) | handle)[..., None], PHOTO // 2, 255)
    for image in (*pillars, bordered((0, 0, 80, 0)), bordered((25, 0, 0, 0)), mug.astype(np.uint8)):
        assert content_of(image).size == image.shape[:2]


def test_a_mask_and_an_own_base_are_cut_with_the_picture():
    sides, options = (30, 30, 0, 0), {"mask": np.uint8(COLUMNS < 150), "base": np.float32(COLUMNS + ROWS)}
    padded = {name: bordered(sides, image=values) for name, values in options.items()}
    found = boost(bordered(sides), backend(), "fast", **padded)[30:-30]
    assert np.allclose(found, boost(PHOTO, backend(), "fast", **options), atol=1e-3)


@PRESETS
def test_a_plain_backdrop_is_flat_and_far(preset):
    image = through_jpeg(np.where(DISC[..., None], PHOTO // 2 + 120, 30).astype(np.uint8))
    outside = cv2.erode(np.uint8(~DISC), np.ones((25, 25))) > 0
    network = backend(lambda crops: inventive(crops) + 3 * look(crops))
    assert to_grey(boost(image, network, preset))[outside].max() < 0.02
    assert to_grey(boost(image, network, preset, flatten_blanks=False))[outside].max() > 0.1


def is_left_alone(image, depth):
    return np.array_equal(*(boost(image, seeing(depth), "single", flatten_blanks=each) for each in (True, False)))


def test_a_white_shirt_on_a_white_backdrop_leaves_all_of_it_as_the_network_saw_it():
    head, shirt = np.hypot(ROWS - 60, COLUMNS - 160) < 45, (ROWS > 100) & (abs(COLUMNS - 160) < 70)
    assert is_left_alone(np.where(head[..., None], PHOTO // 2, 255).astype(np.uint8), (head | shirt) + COLUMNS / 2000)


@pytest.mark.parametrize("height", np.linspace(0.2, 1, 9))
def test_a_backdrop_with_a_lobe_is_all_flat_or_all_the_networks(height):
    image = np.where(DISC[..., None], PHOTO, 20).astype(np.uint8)
    depth = np.maximum(DISC, height * np.exp(-(((ROWS - 90) / 30) ** 2)) * (COLUMNS > 160))
    outside = cv2.erode(np.uint8(~DISC), np.ones((9, 9))) > 0
    is_flat = not boost(image, seeing(depth), "single")[outside].any()
    assert is_flat != is_left_alone(image, depth) and (is_flat or height > 0.6) and (not is_flat or height < 0.9)


@pytest.mark.parametrize("change", ["none", "grain", "a near lobe"])
def test_a_backdrop_does_not_switch_within_a_shot(change):
    frames, calls = np.stack([np.where(DISC[..., None], PHOTO, 30).astype(np.uint8)] * 6), count()
    if change == "grain":
        frames[3:] += np.random.default_rng(0).integers(0, 5, frames[3:].shape, np.uint8)

    def predict(_):
        lobe = (change == "a near lobe" and next(calls) == 4) * (ROWS < 20) * (COLUMNS > 260)
        return torch.from_numpy(np.float32(np.maximum(DISC | lobe, ROWS / 450)))[None]

    levels = [to_grey(depth)[150:, :60].mean() for depth in boost_video(frames, backend(predict), "single")]
    assert np.ptp(levels) < 0.02 and (max(levels) == 0) == (change == "none")


def test_a_rule_that_acts_says_so(caplog):
    network = backend(lambda crops: inventive(crops) + 3 * look(crops))
    on_plain = np.where(DISC[..., None], PHOTO // 2 + 120, 30).astype(np.uint8)
    for image, words in ((bordered((30, 30, 0, 0)), "Bars were"), (on_plain, "backdrop"), (0 * PHOTO, "blank")):
        caplog.clear()
        boost(np.stack([PHOTO, PHOTO]), network, "single"), boost(image, network, "single", flatten_blanks=False)
        assert not caplog.text
        boost(image, network, "single")
        assert words in caplog.text and "flatten_blanks" in caplog.text and len(caplog.records) == 1


@pytest.mark.parametrize("bits", [10, 12])
def test_a_cameras_values_stored_unscaled_in_16_bits_are_seen_at_their_brightness(tmp_path, bits, caplog):
    tifffile.imwrite(tmp_path / "a.tif", np.round(PHOTO / 255 * (2**bits - 1)).astype(np.uint16))
    assert np.abs(read_srgb(tmp_path / "a.tif") / 257 - PHOTO).max() < 0.5 and f"{bits}-bit" in caplog.text


def test_a_black_silhouette_in_front_keeps_its_depth():
    figure = np.hypot(ROWS - 190, COLUMNS - 160) < 110
    image, network = np.where(figure[..., None], 0, PHOTO).astype(np.uint8), seeing(figure + ROWS / 500)
    assert np.array_equal(boost(image, network, "single"), boost(image, network, "single", flatten_blanks=False))


def test_a_burnt_out_patch_of_a_near_wall_keeps_its_depth():
    patch = (ROWS < 70) & (COLUMNS > 230)
    around = cv2.dilate(np.uint8(patch), np.ones((61, 61))) > 0
    image, network = np.where(patch[..., None], 255, PHOTO // 2).astype(np.uint8), seeing(around - 0.3 * patch)
    assert np.array_equal(boost(image, network, "single"), boost(image, network, "single", flatten_blanks=False))


@pytest.mark.parametrize("grain", [0, 2])
def test_a_night_sky_is_a_backdrop_only_if_it_has_no_grain(grain):
    """Large enough that shrinking averages the grain away, and behind all else on the map."""
    disc, photo = (each.repeat(4, 0).repeat(4, 1) for each in (DISC, PHOTO))
    night = np.random.default_rng(1).normal(10, grain, photo.shape).round()
    depth = boost(np.uint8(np.where(disc[..., None], photo, night)), seeing(np.maximum(DISC, ROWS / 900)), "single")
    assert np.ptp(depth[:, :40]) == pytest.approx(0.2 if grain else 0, abs=0.01)


def test_a_flat_illustration_keeps_its_layers():
    hills = [top + 12 * np.sin(COLUMNS / 40 + top) < ROWS for top in (60, 110)]
    layer = np.maximum(1 * hills[0] + hills[1], 3 * (np.hypot(ROWS - 150, COLUMNS - 80) < 45))
    image = np.uint8([(150, 200, 255), (90, 120, 160), (60, 170, 70), (200, 40, 40)])[layer]
    grey = to_grey(boost(image, seeing(layer + ROWS / 400), "single"))
    assert grey[:40].max() == 0 and all(np.median(grey[layer == index]) > index / 4 for index in (1, 2, 3))
    assert np.ptp(grey[130:, 200:]) > 0.03


@PRESETS
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_frame_is_flat(level, preset):
    image = (level + np.random.default_rng(0).normal(0, 0.5, PHOTO.shape)).round().clip(0, 255).astype(np.uint8)
    assert np.ptp(boost(image, backend(inventive), preset)) == 0
    assert np.ptp(boost(image, backend(inventive), preset, flatten_blanks=False)) > 0


def test_one_setting_keeps_bars_in_the_picture():
    assert content_of(bordered((30, 30, 0, 0)), flatten_blanks=False) == Box(0, 0, HEIGHT + 60, WIDTH)


@PRESETS
@pytest.mark.parametrize("wrap", ["x", "xy"])
def test_a_picture_that_wraps_has_no_seam(wrap, preset):
    waves = 0.5 + 0.2 * np.sin(2 * np.pi * COLUMNS / WIDTH * 3) + 0.2 * np.cos(2 * np.pi * ROWS / HEIGHT * 2)
    plain, wrapped = (to_grey(boost(waves, backend(inventive), preset, wrap=each)) for each in ("none", wrap))
    for axis, wraps in ((0, wrap == "xy"), (1, True)):
        rises = [
            np.abs(np.diff(each, axis=axis, append=each.take([0], axis))).mean(1 - axis) for each in (plain, wrapped)
        ]
        assert (rises[1][-1] < 1.2 * rises[1][:-1].max()) == wraps and rises[0][-1] > 5 * rises[0][:-1].max()
    assert correlation(wrapped, waves) > 0.85


def test_dpt_large_gives_a_product_on_white_a_flat_backdrop(dpt_large):
    """The bird is cut from the bundled photo, which is CC0."""
    cutout = read_image(Path(__file__).parent / "data" / "bird_cutout.png").pixels
    bird = cutout[..., 3] > 127
    grey = to_grey(boost(np.where(bird[..., None], cutout[..., :3], 255).astype(np.uint8), dpt_large, "single"))
    assert grey[cv2.dilate(np.uint8(bird), np.ones((21, 21))) == 0].max() == 0 and np.median(grey[bird]) > 0.8
