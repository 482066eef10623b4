import numpy as np
import pytest
import torch
from PIL import Image
from standins import backend

from depth_boost import boost, load_merger
from depth_boost.cli.main import main
from depth_boost.models.merge_network import MergeNetwork
from depth_boost.models.mergers import BUNDLED
from depth_boost.training import examples, train


@pytest.fixture
def scenes(monkeypatch, image):
    monkeypatch.setattr(examples, "SCENES_PER_FILE", 12)
    return examples.from_scenes(99, 0, [image])


def test_an_untrained_network_is_the_closed_form(image):
    assert np.array_equal(
        boost(image, backend(), "fast", merger=MergeNetwork()), boost(image, backend(), "fast", merger="closed-form")
    )


def test_the_shipped_network_is_small():
    assert BUNDLED.stat().st_size < 3_000_000


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch, scenes):
    def run(name):
        return train.train(scenes, tmp_path / name, 4, 0, torch.device("cpu"))

    def interrupt(path, content):
        path.write_bytes(content)
        raise KeyboardInterrupt

    monkeypatch.setattr(train, "SAVE_EVERY", 2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(train, "write_atomically", interrupt)
        run("stopped.pt")
    assert run("stopped.pt") == run("whole.pt")


@pytest.mark.usefixtures("scenes")
def test_the_command_trains_a_merger_that_loads(tmp_path, image):
    Image.fromarray(image).save(tmp_path / "a.png")
    options = ["-o", tmp_path, "--scenes", 1, "--steps", 3]
    assert main(["train", *map(str, [tmp_path / "a.png", *options])]) == 0
    trained = boost(image, backend(), "fast", merger=load_merger(tmp_path / "merge_network.safetensors"))
    assert 0 < np.abs(trained - boost(image, backend(), "fast", merger="closed-form")).mean() < 0.1
