import cv2
import numpy as np
import pytest
import torch
from standins import SPEC, backend, look, scene

from depth_boost import boost_maps, plan, to_grey
from depth_boost.boost_core.ops import blur

FRAMES = 8
PAN = 3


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


def test_the_background_holds_still_while_an_object_enters(entering):
    alone, steady = (np.abs(np.diff(greys(entering, clip)[:, :, 200:], axis=0)).mean() for clip in (False, True))
    assert steady < alone / 3


def test_a_moving_object_leaves_no_ghost(entering):
    maps = greys(entering, clip=True)
    now, before = (entering[index, ..., 0] == 255 for index in (-1, -2))
    vacated = cv2.erode((before & ~now).astype(np.uint8), np.ones((7, 7))) > 0
    assert abs(maps[-1][vacated].mean() - maps[0][vacated].mean()) < 0.05
    assert maps[-1][now].mean() > 0.8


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
