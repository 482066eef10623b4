import numpy as np
import pytest
import torch
from skimage import data
from standins import SPEC

from depth_boost import BackendSpec, DepthBoostError, Settings, plan
from depth_boost.boost_core.ops import Pictures
from depth_boost.boost_core.planning import overspending_in_words, plan_base, search_resolution
from depth_boost.jobs.planning import contexts_of


def lines_every(pitch, side=1024):
    image = np.zeros((side, side), np.uint8)
    image[pitch // 2 :: pitch] = image[:, pitch // 2 :: pitch] = 255
    return image


def context_of(image):
    return contexts_of(Pictures(image), Settings(), clip=False)[0]


def resolution_of(image, percent=20):
    return search_resolution(context_of(image), BackendSpec(384), percent)


@pytest.mark.parametrize("pitch", [256, 512])
def test_r0_is_where_the_gaps_between_edges_fill_the_receptive_field(pitch):
    assert abs(resolution_of(lines_every(pitch)).r0 - 384 * 1024 / pitch) <= 192


def test_rx_grows_with_x_from_r0():
    found = [resolution_of(lines_every(512), percent) for percent in (0, 10, 30)]
    assert found[0].r0 == found[0].rx < found[1].rx < found[2].rx


def test_mirroring_the_image_mirrors_the_context(image):
    plain, mirrored = (context_of(each) for each in (image, image[:, ::-1]))
    assert (plain.edges != mirrored.edges.flip(3)).float().mean() < 1e-4
    assert torch.allclose(plain.density, mirrored.density.flip(3), atol=1e-3)


def test_little_context_gets_few_patches(image):
    corner = np.zeros_like(image)
    corner[:70, :90] = image[:70, :90]
    blank, sparse, busy = (plan(each, SPEC)[0] for each in (image * 0, corner, image))
    assert len(blank.levels) == 2
    assert blank.cost < sparse.cost < 0.7 * busy.cost


@pytest.mark.parametrize("preset", ["balanced", "paper"])
def test_patches_go_only_where_the_mask_is(image, preset):
    mask = np.zeros(image.shape[:2], np.float32)
    mask[:, :60] = 1
    level = plan(image, SPEC, preset, mask=mask)[0].levels[-1]
    assert len(level.patches) > 1
    assert all(patch.box.left / level.canvas.width < 60 / 420 for patch in level.patches)


def test_the_papers_patches_are_grown_ordered_and_estimated_twice(image):
    level = plan(image, SPEC, "paper")[0].levels[-1]
    sides = [patch.box.height for patch in level.patches]
    assert level.ordered and sides == sorted(sides, reverse=True) and sides[0] > 1.5 * sides[-1]
    assert {patch.inputs for patch in level.patches} == {((96, 96), (192, 192))}


def test_a_convolutional_network_gets_one_high_pass(image):
    assert len(plan(image, "midas-v2")[0].levels[1].patches) == 1
    assert len(plan(image, "dpt-large")[0].levels[1].patches) == 6


@pytest.mark.parametrize("values", [{"budget": 2001}, {"budget": float("nan")}, {"threshold": 0}, {"high_view": "x"}])
def test_settings_out_of_range_are_named(values):
    with pytest.raises(DepthBoostError, match=next(iter(values))):
        Settings(**values)


def test_an_image_past_the_limit_is_refused():
    with pytest.raises(DepthBoostError, match="256 megapixels"):
        plan(torch.zeros(1, 1, 3).expand(16001, 16001, 3))


GRADES = {
    "darker": lambda photo: photo**2.5,
    "clipped": lambda photo: (2.5 * photo - 0.3).clip(0, 1),
    "red filter": lambda photo: photo[..., :1],
    "negative": lambda photo: 1 - photo,
    "graduated": lambda photo: photo * np.linspace(0.4, 1, len(photo))[:, None, None],
    "grain": lambda photo: photo + np.random.default_rng(0).normal(0, 0.1, photo.shape),
}


@pytest.mark.parametrize("bars", [0, 35])
def test_a_plan_knows_its_photo_under_any_grade_and_no_other(bars):
    photos = [each()[:300, :420] / 255 for each in (data.astronaut, data.chelsea, data.coffee, data.rocket)]
    photos += [photos[0][:, ::-1].copy(), 0 * photos[0] + 0.5]
    for photo in photos[:-1]:
        photo[:bars] = photo[300 - bars :] = 0
    for photo in photos:
        (planned,) = plan(photo, SPEC, "single")
        for grade in GRADES.values() if np.ptp(photo) else [np.square]:
            planned.check_photo(torch.tensor(grade(photo)))
        for other in (each for each in photos if each is not photo):
            with pytest.raises(DepthBoostError, match="different photos"):
                planned.check_photo(torch.tensor(other))


def test_each_frame_of_a_shot_is_known_by_itself(image):
    frames = np.stack([np.roll(image, 6 * index, 1) for index in range(12)])
    plans = plan(frames, SPEC, "fast", clip=True)
    assert plans[0].shot == plans[-1].shot
    for frame, planned in zip(frames, plans, strict=True):
        planned.check_photo(torch.tensor(frame))


def test_only_a_base_that_passes_the_budget_is_explained(image):
    crops, whole = (plan_base(resolution_of(image), view) for view in ("crops", "none"))
    assert not overspending_in_words([crops, whole], crops.cost)
    assert f"{crops.cost:.1f}: over the budget of 3. With high_view none" in overspending_in_words([whole, crops], 3)
    assert overspending_in_words([whole], 1).endswith("over the budget of 1.")


def test_a_blank_pictures_noise_is_no_context():
    noise = np.random.default_rng(0).integers(127, 129, (300, 420), np.uint8)
    assert not context_of(noise).edges.any() and not context_of(noise).density.any()


def test_crops_with_next_to_no_edges_are_not_bought(image):
    sparse = np.full_like(image, 100)
    sparse[:, :140] = image[:, :140]
    sparse[30::60, 330::60] = 255
    finest = plan(sparse, SPEC, "max", flatten_blanks=False)[0].levels[-1]
    assert max(patch.box.left for patch in finest.patches) < finest.canvas.width / 2


def test_a_shots_patches_go_wherever_any_frames_mask_is(image):
    masks = np.zeros((2, *image.shape[:2]))
    masks[0, :, :100] = masks[1, :, -100:] = 1
    found = plan(np.stack([image, image]), SPEC, mask=masks, clip=True)
    assert found[0].levels == found[1].levels == plan(image, SPEC, mask=masks.max(0))[0].levels
