from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest
import torch
from footage import SIZE, as_bytes, panning, photo
from second_device import DEVICE, second_device
from standins import SPEC, backend, error, look, scene

from depth_boost import Settings, boost_maps, depth_from_clip, depth_from_image, plan, to_grey
from depth_boost.boost_core.clips import Autofocus
from depth_boost.boost_core.clips.motion import MotionEstimator, SmallFrame
from depth_boost.boost_core.ops import Pictures, blur

FRAMES = 8
PAN = 3
FIRST, SECOND = photo("astronaut"), photo("coffee")


def jittery():
    """A network whose answer wobbles from one call to the next, as real ones do between frames."""
    generator = torch.Generator().manual_seed(0)

    def predict(crops):
        maps = look(crops)
        return maps + 2 * blur(torch.randn(maps.shape, generator=generator), 8)

    return backend(predict)


def greys(frames, clip):
    return np.stack([to_grey(depth) for depth in boost_maps(frames, jittery(), "fast", clip=clip)])


@pytest.fixture(scope="module")
def entering():
    frames = np.stack([scene(0)[0] // 2] * FRAMES)
    for index in range(2, FRAMES):
        cv2.circle(frames[index], (25 * index - 50, 150), 30, (255, 255, 255), -1)
    return frames


@pytest.fixture(scope="module")
def entered(entering):
    return greys(entering, clip=True)


def test_the_background_holds_still_while_an_object_enters(entering, entered):
    alone, steady = (np.abs(np.diff(maps[:, :, 200:], axis=0)).mean() for maps in (greys(entering, False), entered))
    assert steady < alone / 3


def test_a_moving_object_leaves_no_ghost(entering, entered):
    maps = entered
    now, before = (entering[index, ..., 0] == 255 for index in (-1, -2))
    vacated = cv2.erode((before & ~now).astype(np.uint8), np.ones((7, 7))) > 0
    assert abs(maps[-1][vacated].mean() - maps[0][vacated].mean()) < 0.05
    assert maps[-1][now].mean() > 0.8


def carried(places, lost):
    """A bright bag before a textured wall, which the network takes for the wall in the frames where it is `lost`."""
    wall = photo("coffee", (256, 192)) // 3
    frames = np.stack([cv2.circle(wall.copy(), (x, 96), 12, (240,) * 3, -1) for x in places])
    numbers = count()

    def predict(crops):
        grey = crops.mean(1, keepdim=True)
        bag = blur((grey > 0.6).float(), 0.7) * (next(numbers) not in lost)
        return torch.linspace(0, 1, crops.shape[2])[:, None] + 0.5 * bag

    return frames, steadied(frames, predict)


def test_a_thing_that_the_network_loses_for_a_while_keeps_its_depth():
    places = range(100, 124)
    maps = carried(places, lost=range(8, 16))[1]
    raised = np.array([each[96, x] - each[96, 20] for each, x in zip(maps, places, strict=True)])
    assert raised[0] > 0.4 and np.abs(raised - raised[0]).max() < 0.08


@pytest.mark.parametrize("speed", [1, 8])
def test_a_thing_that_leaves_and_comes_back_leaves_no_ghost(speed):
    frames, maps = carried([150 - speed * abs(index - 10) for index in range(21)], lost=())
    for frame, each in zip(frames, maps, strict=True):
        wall = cv2.distanceTransform(np.uint8(frame[..., 0] < 200), cv2.DIST_L2, 3) > 8
        assert np.abs(each - each[:, :1])[wall].max() < 0.05


def test_a_thing_of_the_walls_colour_that_is_truly_gone_leaves_no_ghost():
    wall = np.pad(np.full((120, 180, 3), 200, np.uint8), ((36, 36), (38, 38), (0, 0)), constant_values=60)
    wall[::9, :30] = 250
    numbers = count()

    def predict(crops):
        maps = torch.linspace(0, 1, crops.shape[2])[:, None] + 0 * crops[:, :1]
        maps[..., 40:56, 56:72] += 0.5 * (next(numbers) not in range(8, 13))
        return maps

    maps = steadied([wall] * 21, predict, flatten_blanks=False)
    assert maps[0, 96, 128] - maps[0, 96, 60] > 0.3 and np.abs(maps[8:13, 96, 128] - maps[8:13, 96, 60]).max() < 0.05


def test_a_thing_that_is_lost_for_good_is_not_held():
    maps = carried([100] * 20, lost=range(8, 20))[1]
    assert np.abs(maps[8:, 96, 100] - maps[8:, 96, 20]).max() < 0.05


def test_a_slow_pan_holds_still():
    wide = scene(1, 300, 420 + PAN * FRAMES)[0]
    frames = np.stack([wide[:, PAN * index :][:, :420] for index in range(FRAMES)])
    alone, steady = (
        np.abs(maps[1:, :, :-PAN] - maps[:-1, :, PAN:]).mean()
        for maps in (greys(frames, clip) for clip in (False, True))
    )
    assert steady < alone / 3


def test_a_cut_starts_afresh(entering):
    other = np.stack([255 - scene(5)[0]] * 2)
    frames = np.concatenate([entering[:3], other])
    plans = plan(frames, SPEC, "fast", clip=True)
    assert [each.shot for each in plans] == [0, 0, 0, 1, 1] and plans[0] == plans[2] != plans[3]
    joined, alone = (boost_maps(each, backend(), "fast", clip=True) for each in (frames, other))
    assert joined[0].range() == joined[2].range()
    assert torch.equal(joined[3].values, alone[0].values) and joined[3].range() == alone[0].range()


def steadied(frames, predict=look, preset="single", **options):
    maps = boost_maps(np.stack(frames), backend(predict), preset, clip=True, **options)
    return np.stack([to_grey(depth) for depth in maps])


def shots(frames):
    return [each.shot for each in plan(np.stack(frames), SPEC, "single", clip=True)]


def moved(image, x=0.0, y=0.0, zoom=1.0):
    matrix = cv2.getRotationMatrix2D((70, 40), 0, zoom) + np.array([[0, 0, x], [0, 0, y]])
    return cv2.warpAffine(image, matrix, SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def grainy(image, seed, sigma=2):
    return as_bytes(image + np.random.default_rng(seed).normal(0, sigma, image.shape))


def test_a_hand_held_shot_keeps_its_contrast():
    loop = [grainy(moved(FIRST, np.cos(turn), np.sin(turn)), turn) for turn in range(6)]
    maps = steadied([loop[index % 6] for index in range(181)])
    assert maps[180].std() / maps[0].std() == pytest.approx(1, abs=0.05)
    # Once the filter has settled there is no trend, so that holds at any length.
    assert maps[180].std() / maps[90].std() == pytest.approx(1, abs=0.002)


def test_a_zoom_in_and_back_returns_to_the_same_depth():
    zooms = [*np.geomspace(1, 4, 30), *[4] * 10, *np.geomspace(4, 1, 12)]
    maps = steadied([moved(FIRST, zoom=zoom) for zoom in zooms])
    assert maps[-1].std() / maps[0].std() == pytest.approx(1, abs=0.05) and abs(np.mean(maps[-1] - maps[0])) < 0.02


def test_a_view_that_never_returns_keeps_its_contrast():
    """Flying over a slope: each surface, once tracked, would pin the next one a little nearer, for ever."""
    slope = torch.linspace(0, 2, 128)
    maps = steadied(panning(120, 4), lambda crops: slope + 0.1 * look(crops))
    assert np.ptp(maps, axis=(1, 2)).min() > 0.4


def test_a_networks_changing_units_make_no_difference():
    random = np.random.default_rng(0)
    frames = panning(10)
    shaken = steadied(frames, lambda crops: look(crops) * random.uniform(0.5, 2) + random.uniform(0, 5))
    assert np.abs(shaken - steadied(frames)).max() < 0.01


def test_an_approaching_subject_is_never_clipped_and_the_background_stays():
    frames = [cv2.circle(FIRST // 2, (64, 50), 8 + index // 3, (130 + 4 * index,) * 3, -1) for index in range(30)]
    maps = boost_maps(np.stack(frames), backend(), "single", clip=True)
    subject = np.array([depth.normalised()[50, 64] for depth in maps])
    assert subject.max() < 1.01 and (np.diff(subject[::3]) > 0.01).all() and subject[0] < 0.6 and subject[-1] > 0.9
    assert np.ptp([to_grey(depth)[:, :30].mean() for depth in maps]) < 0.01


def wild_in_the_dark(crops):
    """With little to see, a network invents: here, a tall spike."""
    maps = look(crops)
    maps[..., 40:56, 20:36] += 30 * (crops.std() < 0.03)
    return maps


@pytest.mark.parametrize("colour", [0, 255], ids=["black", "white"])
def test_a_dip_separates_two_shots_and_sets_neither_range(colour):
    out, back = (
        [as_bytes(colour + (each - float(colour)) * k) for k in np.linspace(0, 1, 13)] for each in (FIRST, SECOND)
    )
    frames = [FIRST, *out[::-1], *back, SECOND]
    assert shots(frames) == [0] * 15 + [1] * 13
    maps = steadied(frames, wild_in_the_dark)
    assert np.ptp(maps[0]) > 0.9 and np.ptp(maps[-1]) > 0.9 and not maps[13:15].any()
    assert error(maps[-1], steadied([SECOND])[0]) < 0.01


def test_a_grainy_blank_frame_is_flat_and_does_not_end_its_shot():
    frames = [FIRST, grainy(np.full_like(FIRST, 4), 0, 1), FIRST]
    maps = steadied(frames, wild_in_the_dark)
    assert shots(frames) == [0, 0, 0] and not maps[1].any() and np.abs(maps[2] - maps[0]).max() < 0.01
    assert steadied(frames, flatten_blanks=False)[1].any() and not steadied(frames[1:2] * 2).any()


def test_a_fade_does_not_hide_a_shots_bars():
    boxed = np.pad(FIRST[:, 30:-30], ((0, 0), (30, 30), (0, 0)))
    plans = plan(np.stack([as_bytes(boxed * k) for k in (0, 0.03, 0.6, 1)]), SPEC, "single", clip=True)
    assert {each.framing.content for each in plans} == {plan(boxed, SPEC)[0].framing.content} != {(0, 0, 96, 128)}


@pytest.mark.parametrize("length", [8, 48])
def test_a_dissolve_leaves_nothing_of_the_earlier_scene(length):
    maps = steadied([FIRST] * 2 + [as_bytes(FIRST * (1 - k) + SECOND * k) for k in np.linspace(0, 1, length)])
    assert error(maps[-1], steadied([SECOND])[0]) < 0.005 and np.ptp(maps[-1]) > 0.8


TREATMENTS = {
    "plain": lambda frame, _: frame,
    "changing exposure": lambda frame, index: as_bytes(frame * (1, 1.2, 0.7)[index % 3]),
    "dark": lambda frame, index: grainy(frame * 0.1, index, 1),
    "pillarboxed": lambda frame, _: np.pad(frame, ((0, 0), (96, 96), (0, 0))),
    "dark and letterboxed": lambda frame, _: np.pad(frame // 6, ((40, 40), (0, 0), (0, 0)), constant_values=16),
}


@pytest.mark.parametrize("treatment", TREATMENTS)
def test_cuts_and_only_cuts_are_found(treatment):
    # The first cut falls between two chunks of the search.
    scenes = [(FIRST, 32), (SECOND, 3), (photo("chelsea"), 1), (FIRST, 4)]
    frames = [moved(image, 4 * np.sin(index)) for image, length in scenes for index in range(length)]
    found = shots([TREATMENTS[treatment](frame, index) for index, frame in enumerate(frames)])
    assert found == [number for number, (_, length) in enumerate(scenes) for _ in range(length)]


def test_outlines_do_not_shimmer():
    frames = [grainy(scene(0, 120, 160)[0], index) for index in range(10)]
    random = np.random.default_rng(0)

    def unsure(crops):
        return look(crops).roll(tuple(random.integers(-1, 2, 2)), (2, 3))

    def shimmer(clip):
        maps = boost_maps(np.stack(frames), backend(unsure), Settings(high_view="none", budget=0), clip=clip)
        return (np.abs(np.diff([to_grey(depth) for depth in maps], axis=0)) > 0.1).mean()

    assert shimmer(True) < shimmer(False) / 10


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (400, 5), (7, 300)])
def test_a_clip_of_any_shape_is_finite(size):
    frames = np.random.default_rng(0).integers(0, 256, (1, size[1], size[0], 3), np.uint8).repeat(3, 0)
    maps = steadied(frames, preset=Settings(high_view="none", budget=0))
    assert maps.shape == frames.shape[:3] and np.isfinite(maps).all()


def test_a_network_that_answers_flat_does_no_harm():
    calls = iter([1, 0, 1])
    maps = steadied([FIRST] * 3, lambda crops: look(crops) * next(calls))
    assert np.ptp(maps[0]) > 0.9 and np.abs(maps[2] - maps[0]).max() < 0.01


def entering_depth():
    frames = np.full((4, 36, 64), 0.4, np.float32) * np.linspace(0.2, 1, 36, dtype=np.float32)[:, None]
    for index in range(4):
        frames[index, 10:20, 40:50] = 0.3 + 0.2 * index
    return frames


@pytest.mark.parametrize("kind", ["inverse depth", "depth", "metric depth"])
def test_a_depth_video_keeps_one_range(kind):
    frames = entering_depth()
    maps = depth_from_clip(frames, kind)
    assert np.ptp([to_grey(depth)[:, :30] for depth in maps], axis=0).max() < 1e-6
    assert torch.equal(depth_from_clip(frames[:1], kind)[0].values, depth_from_image(frames[0], kind).values)


def test_own_bases_come_back_at_strength_zero_and_keep_their_units_above_it():
    frames = np.stack([photo("coffee", (64, 36))] * 4)
    bases = depth_from_clip(entering_depth())
    for base, none, full in zip(
        bases,
        *(boost_maps(frames, jittery(), "fast", clip=True, base=bases, strength=each) for each in (0, 1)),
        strict=True,
    ):
        assert torch.equal(none.values, base.values) and torch.equal(to_grey(none), to_grey(base))
        assert abs((full.values - base.values)[12:18, 42:48].mean()) < 0.05


@pytest.mark.parametrize("preset", ["single", "fast"])
def test_small_frames_share_batches_and_get_the_same_depth(preset):
    frames, sizes = panning(6), []

    def counted(crops):
        sizes.append(len(crops))
        return look(crops)

    together = boost_maps(frames, backend(counted, batch=16), preset, clip=True)
    plans = plan(frames, SPEC, preset, clip=True)
    assert sizes[0] == 6 and sum(sizes) == sum(each.passes for each in plans) and len(sizes) < 6
    for found, alone in zip(together, boost_maps(frames, backend(), preset, clip=True), strict=True):
        assert torch.allclose(found.values, alone.values, atol=1e-4)


def test_shots_flow_and_steadying_run_on_the_device():
    frames = panning(3)

    def run(clip):
        with second_device() as usage:
            maps = boost_maps(frames, replace(backend(), device=DEVICE), "single", clip=clip)
        return maps, usage

    (maps, together), (_, alone) = run(True), run(False)
    assert together.launches > alone.launches + 300
    assert np.abs(np.stack([to_grey(depth) for depth in maps]) - steadied(frames)).mean() < 1e-3


def pulled(hold):
    """A subject crosses the frame and comes nearer, under a noisy measurement; then there is a cut."""
    puller, focuses, random = Autofocus((0.2, 0.5), hold), [], np.random.default_rng(0)
    for index in range(31):
        frame, values = (FIRST if index < 30 else SECOND).copy(), np.full(SIZE[::-1], 0.2, np.float32)
        if index < 30:
            cv2.circle(frame, (26 + 3 * index, 48), 10, (40, 200, 60), -1)
            cv2.circle(values, (26 + 3 * index, 48), 10, 0.6 + 0.01 * index, -1)
        depth = replace(depth_from_image(values), quantiles=torch.linspace(0, 1, 1001))
        x, y = puller.aim(Pictures(frame)[0], depth)
        focuses.append(puller.ease(values[round(y * 95), round(x * 127)] + random.normal(0, 0.02), 1 / 24))
    return np.array(focuses)


def test_the_focus_follows_its_subject_smoothly_or_holds_and_starts_afresh_at_a_cut():
    following, held = pulled(hold=False), pulled(hold=True)
    assert following[29] > 0.8 and np.abs(np.diff(following[:30], 2)).max() < 0.006
    assert np.ptp(held[:30]) == 0 and held[0] == pytest.approx(0.6, abs=0.05)
    assert following[30] == held[30] == pytest.approx(0.2, abs=0.05)


def test_the_focus_point_waits_while_its_subject_is_hidden():
    focus, places = Autofocus((0.3, 0.5), False), []
    for index, frame in enumerate(panning(12, 3)):
        values = np.full(SIZE[::-1], 0.9, np.float32)
        if index < 3:
            cv2.circle(frame, (38, 48), 8, (40, 200, 60), -1)
            cv2.circle(values, (38, 48), 8, 0.5, -1)
        depth = replace(depth_from_image(values), quantiles=torch.linspace(0, 1, 1001))
        places.append(focus.aim(Pictures(frame)[0], depth))
    assert np.abs(np.array(places) - (0.3, 0.5)).max() < 0.03


def test_a_camera_that_travels_over_fine_texture_is_not_taken_for_a_dissolve():
    """Resampling changes such texture a little in every frame, and always the same way."""
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(128, 90, (*SIZE[::-1], 1)), (0, 0), 0.7)
    image = as_bytes(0.6 * texture[..., None] + 0.4 * FIRST)
    estimator = MotionEstimator()
    for index in range(20):
        zoom = cv2.getRotationMatrix2D((64, 48), 0.5 * index, 1 + 0.02 * index)
        motion = estimator.follow(SmallFrame.of(Pictures(cv2.warpAffine(image, zoom, SIZE))[0], None))
    assert motion.trust > 0.95
