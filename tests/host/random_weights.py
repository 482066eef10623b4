"""Writes checkpoints of the host's own depth networks, with random weights. Run it in the host's folder."""

import os
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file

target = Path(sys.argv.pop())
sys.argv.append("--cpu")
sys.path.insert(0, os.getcwd())

import comfy.options  # noqa: E402

comfy.options.enable_args_parsing()

import comfy.ops  # noqa: E402
from comfy.ldm.depth_anything_3.model import DepthAnything3Net  # noqa: E402
from comfy.ldm.moge.model import MoGeModelV1  # noqa: E402


def save(name, network):
    torch.manual_seed(0)
    tensors = {}
    for key, value in network.state_dict().items():
        if key.startswith("image_"):
            tensors[key] = value
        elif value.ndim > 1:
            tensors[key] = torch.randn(value.shape) / value[0].numel() ** 0.5
        else:
            tensors[key] = torch.full(value.shape, float(key.endswith("weight")))
    if name == "random_moge":
        # So that it takes about half of a picture for sky.
        network.load_state_dict(tensors)
        with torch.no_grad():
            tensors["head.output_block.1.2.bias"] += 0.5 - network(torch.rand(1, 3, 140, 140), 100)["mask"].median()
    save_file(tensors, target / f"{name}.safetensors")


# The host builds only its own sizes of Depth Anything 3's encoder, but any head.
narrow = {"head_dim_in": 384, "head_features": 16, "head_out_channels": [8, 8, 8, 8]}
save("random_da3", DepthAnything3Net("vits", [5, 7, 9, 11], **narrow, operations=comfy.ops.manual_cast))
encoder = {"hidden_size": 64, "num_attention_heads": 1, "num_hidden_layers": 4}
save("random_moge", MoGeModelV1(encoder | {"layer_norm_eps": 1e-6, "use_swiglu_ffn": False}, [32, 32, 32]))
