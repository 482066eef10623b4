"""The ControlNet templates on random weights, which show that the hint arrives, and nothing of how well it works."""

import numpy as np
from browser import open_template, prompt_of
from PIL import Image
from server import Graph


class Template:
    """A template's prompt, whose nodes go by their types."""

    def __init__(self, page, server, name):
        open_template(page, name)
        self.server, self.prompt = server, prompt_of(page)
        self.keys = {node["class_type"]: key for key, node in self.prompt.items()}

    def generate(self, **changes):
        for kind, inputs in changes.items():
            self.prompt[self.keys[kind]]["inputs"] |= inputs
        (file,) = self.server.run(self.prompt)[self.keys["SaveImage"]]["images"]
        return np.array(Image.open(self.server.base / "output" / file["filename"]), float)

    def assert_follows_the_depth(self, guided, control):
        inverted = self.generate(DepthBoostToImage={"polarity": "near is black"})
        free = self.generate(**{control: {"strength": 0}})
        also_free = self.generate(DepthBoostToImage={"polarity": "near is white"})
        assert guided.shape == (64, 96, 3) and np.array_equal(free, also_free)
        assert np.abs(guided - inverted).mean() > 0.5 < np.abs(guided - free).mean()


def test_sd_1_5_generates_a_picture_that_follows_the_depth(page, server):
    template, graph = Template(page, server, "controlnet"), Graph(server)
    graph.add("TestRandomCheckpoints", name="random.safetensors")
    graph.run()
    try:
        guided = template.generate(
            CheckpointLoaderSimple={"ckpt_name": "random.safetensors"},
            ControlNetLoader={"control_net_name": "random.safetensors"},
            EmptyLatentImage={"width": 96, "height": 64},
            KSampler={"steps": 2},
        )
        template.assert_follows_the_depth(guided, "ControlNetApplyAdvanced")
    finally:
        for path in server.base.glob("models/*/random.safetensors"):
            path.unlink()


def test_z_image_generates_a_picture_that_follows_the_depth(page, server):
    template = Template(page, server, "controlnet_z_image")
    replaced = [template.keys[kind] for kind in ("UNETLoader", "ModelPatchLoader", "VAELoader", "CLIPTextEncode")]
    for node in template.prompt.values():
        for name, link in node["inputs"].items():
            if isinstance(link, list) and link[0] in replaced:
                node["inputs"][name] = ["narrow", replaced.index(link[0])]
    template.prompt["narrow"] = {"class_type": "TestNarrowZImage", "inputs": {}}
    guided = template.generate(EmptySD3LatentImage={"width": 96, "height": 64}, KSampler={"steps": 2})
    template.assert_follows_the_depth(guided, "QwenImageDiffsynthControlnet")
