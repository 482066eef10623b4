from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load
from skimage.data import rocket
from standins import backend

from depth_boost import boost, load_merger
from depth_boost.cli.main import main
from depth_boost.models.merge_network import MergeNetwork
from depth_boost.models.mergers import BUNDLED
from depth_boost.models.outline_network import OutlineNetwork
from depth_boost.training import run, train

CPU = torch.device("cpu")


def examples(name, count, seed=0):
    return [run.make_example(run.RECIPES[name], [rocket()], seed, number) for number in range(count)]


def test_an_untrained_network_is_the_closed_form(image):
    assert np.array_equal(
        boost(image, backend(), "fast", merger=MergeNetwork()), boost(image, backend(), "fast", merger="closed-form")
    )


def test_the_shipped_network_is_small():
    assert BUNDLED.stat().st_size < 3_000_000


@pytest.mark.parametrize("name", run.RECIPES)
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch, name):
    def weights(state_file):
        return train.train(replace(run.RECIPES[name], batch=2), examples(name, 3), tmp_path / state_file, 4, 0, CPU)

    def interrupt(path, content):
        path.write_bytes(content)
        raise KeyboardInterrupt

    monkeypatch.setattr(train, "SAVE_EVERY", 2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(train, "write_atomically", interrupt)
        weights("stopped.pt")
    assert weights("stopped.pt") == weights("whole.pt")


def test_a_short_training_improves_the_outline_network_on_other_scenes(tmp_path, monkeypatch):
    monkeypatch.setattr(train, "WARM_UP_STEPS", 5)
    recipe, unseen = replace(run.RECIPES["outline"], batch=4, crop=96), torch.stack(examples("outline", 8, 1)).float()
    network = OutlineNetwork()
    before = recipe.loss(network, unseen[:, :3], unseen[:, 3:]).item()
    network.load_state_dict(load(train.train(recipe, examples("outline", 24), tmp_path / "state.pt", 60, 0, CPU)))
    assert recipe.loss(network, unseen[:, :3], unseen[:, 3:]) < 0.95 * before


def test_the_command_trains_networks_that_load(tmp_path, image):
    Image.fromarray(image).save(tmp_path / "a.png")
    for choice in ([], ["--network", "outline"]):
        assert (
            main(["train", *map(str, [tmp_path / "a.png", "-o", tmp_path, "--scenes", 2, "--steps", 3, *choice])]) == 0
        )
    OutlineNetwork().load_state_dict(load((tmp_path / "outline_network.safetensors").read_bytes()))
    trained = boost(image, backend(), "fast", merger=load_merger(tmp_path / "merge_network.safetensors"))
    assert 0 < np.abs(trained - boost(image, backend(), "fast", merger="closed-form")).mean() < 0.1
