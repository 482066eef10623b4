"""Nodes for tests only: arrays in and out, a foreign depth node, and a look inside the host."""

import gc
import os
import runpy
from functools import cache
from pathlib import Path

import comfy.model_management
import execution
import folder_paths
import numpy as np
import psutil
import torch
import torch.nn.functional as F
from comfy_api.latest import InputImpl

NODE_CLASS_MAPPINGS = {}
usages = []


def move_the_host_to_the_second_device():
    simulation = runpy.run_path(str(Path(__file__).resolve().parents[2] / "second_device.py"))
    memory, execute, size = comfy.model_management, execution.PromptExecutor.execute, 8 << 30

    def execute_there(*arguments, **options):
        with simulation["second_device"](size) as usage:
            usages.append(usage)
            return execute(*arguments, **options)

    execution.PromptExecutor.execute = execute_there
    memory.get_torch_device = lambda: simulation["DEVICE"]
    memory.get_free_memory = lambda dev=None, torch_free_too=False: (size, size) if torch_free_too else size


if os.environ.get("DEPTH_BOOST_TEST_SECOND_DEVICE"):
    move_the_host_to_the_second_device()


def node(outputs, **inputs):
    def register(function):
        NODE_CLASS_MAPPINGS[function.__name__] = type(
            function.__name__,
            (),
            {
                "INPUT_TYPES": classmethod(lambda _: {"required": {name: (kind, {}) for name, kind in inputs.items()}}),
                "RETURN_TYPES": outputs,
                "OUTPUT_NODE": not outputs,
                "FUNCTION": "run",
                "run": staticmethod(function),
            },
        )

    return register


@node(("IMAGE", "MASK"), name="STRING")
def TestSource(name):
    return (torch.from_numpy(np.load(Path(folder_paths.get_temp_directory(), name))),) * 2


@node((), value="*", name="STRING")
def TestSink(value, name):
    array = torch.stack([depth.values for depth in value]) if isinstance(value, list) else value
    np.save(Path(folder_paths.get_temp_directory(), name), np.asarray(array))
    return ()


@node((), value="*")
def TestEnd(value):
    return ()


@node(("*",), text="STRING")
def TestText(text):
    return (text,)


@node(("INT", "INT"), after="*")
def TestProbe(after):
    gc.collect()
    return psutil.Process().memory_info().rss, len(comfy.model_management.current_loaded_models)


@node(("INT",), after="*")
def TestLaunches(after):
    return (sum(usage.launches for usage in usages),)


@node(("DEPTH_BOOST_BACKEND",), backend="DEPTH_BOOST_BACKEND")
def TestExhaustOnce(backend):
    def exhaust(*_):
        hook.remove()
        raise torch.OutOfMemoryError("CUDA out of memory")

    hook = backend.network.register_forward_pre_hook(exhaust)
    return (backend,)


@cache
def stock_network(folder):
    import transformers

    return transformers.AutoModelForDepthEstimation.from_pretrained(folder).eval()


@node(("IMAGE",), image="IMAGE", network="STRING", invert="BOOLEAN")
def TestForeignDepth(image, network, invert):
    """As other packs' nodes do it: a size of its own, stretched per image, 8 bits. `network` may be a folder."""
    square = F.interpolate(image.permute(0, 3, 1, 2), (384, 384), mode="bicubic", antialias=True)
    depth = square.mean(1) if network == "brightness" else stock_network(network)(square * 2 - 1).predicted_depth
    depth = (depth - depth.min()) / (depth.max() - depth.min() + 1e-9)
    return (torch.stack([((1 - depth if invert else depth) * 255).round() / 255] * 3, 3),)


@node(("LATENT",), latent="LATENT")
def TestBareLatent(latent):
    return ({"samples": latent["samples"]},)


@node((), name="STRING")
def TestRandomCheckpoints(name):
    from .random_checkpoints import save_checkpoints

    save_checkpoints(name)
    return ()


@node(("MODEL", "MODEL_PATCH", "VAE", "CONDITIONING"))
def TestNarrowZImage():
    from .random_checkpoints import narrow_z_image

    return narrow_z_image()


@node(("*",), of="*", key="STRING")
def TestItem(of, key):
    return (of[key],)


@node(("*", "*"), backend="DEPTH_BOOST_BACKEND", model="MOGE_MODEL", crops="IMAGE")
def TestPredict(backend, model, crops):
    """One batch through the backend, and each crop alone through MoGe itself."""
    crops = crops.permute(0, 3, 1, 2)
    alone = [model.infer(crop, num_tokens=37 * 37)["depth"] for crop in crops.split(1)]
    return backend.network.backend().predict(crops), torch.cat(alone)


@node(("IMAGE",), image="IMAGE")
def TestGrey(image):
    return (image[..., :1].expand(-1, -1, -1, 3),)


@node(("VIDEO",), video="VIDEO", width="INT")
def TestCropVideo(video, width):
    """As newer hosts crop: the source stays whole, and only the size and what is saved say otherwise."""

    class Cropped(InputImpl.VideoFromFile):
        def get_dimensions(self):
            return width, video.get_dimensions()[1]

        def save_to(self, path):
            parts = video.get_components()
            parts.images = parts.images[:, :, :width]
            InputImpl.VideoFromComponents(parts).save_to(path)

    return (Cropped(video.get_stream_source()),)


@node(("INT",), items="*")
def TestCount(items):
    return (len(items),)


NODE_CLASS_MAPPINGS["TestCount"].INPUT_IS_LIST = True
