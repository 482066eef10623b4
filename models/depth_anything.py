"""Depth Anything V2 in its publisher's layout, renamed into the layout of `transformers`."""

import re

import transformers
from torch import Tensor

from .transformers_models import TransformersBody, load_tensors

# Encoder width: (layers, fusion width, neck widths, tapped layers counted from one).
SHAPES = {
    384: (12, 64, [48, 96, 192, 384], [3, 6, 9, 12]),
    768: (12, 128, [96, 192, 384, 768], [3, 6, 9, 12]),
    1024: (24, 256, [256, 512, 1024, 1024], [5, 12, 18, 24]),
}
RENAMES = (
    (r"pretrained\.(cls_token|mask_token)", r"backbone.embeddings.\1"),
    (r"pretrained\.pos_embed", "backbone.embeddings.position_embeddings"),
    (r"pretrained\.patch_embed\.proj", "backbone.embeddings.patch_embeddings.projection"),
    (r"pretrained\.blocks", "backbone.encoder.layer"),
    (r"pretrained\.norm", "backbone.layernorm"),
    (r"attn\.proj", "attention.output.dense"),
    (r"ls(\d)\.gamma", r"layer_scale\1.lambda1"),
    (r"depth_head\.projects\.(\d)", r"neck.reassemble_stage.layers.\1.projection"),
    (r"depth_head\.resize_layers\.(\d)", r"neck.reassemble_stage.layers.\1.resize"),
    *((rf"depth_head\.scratch\.layer{stage}_rn", f"neck.convs.{stage - 1}") for stage in range(1, 5)),
    *((rf"depth_head\.scratch\.refinenet{stage}", f"neck.fusion_stage.layers.{4 - stage}") for stage in range(1, 5)),
    (r"out_conv", "projection"),
    (r"resConfUnit(\d)\.conv", r"residual_layer\1.convolution"),
    (r"depth_head\.scratch\.output_conv1", "head.conv1"),
    (r"depth_head\.scratch\.output_conv2\.0", "head.conv2"),
    (r"depth_head\.scratch\.output_conv2\.2", "head.conv3"),
)


def configuration(width: int) -> transformers.DepthAnythingConfig:
    layers, fusion, neck, taps = SHAPES[width]
    encoder = transformers.Dinov2Config(
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=width // 64,
        image_size=518,
        patch_size=14,
        out_indices=taps,
        apply_layernorm=True,
        reshape_hidden_states=False,
    )
    return transformers.DepthAnythingConfig(
        backbone_config=encoder, reassemble_hidden_size=width, fusion_hidden_size=fusion, neck_hidden_sizes=neck
    )


def from_tensors(tensors: dict[str, Tensor]) -> TransformersBody:
    renamed = {}
    for key, tensor in tensors.items():
        for old, new in RENAMES:
            key = re.sub(old, new, key)
        if "attn.qkv" in key:
            for name, part in zip(("query", "key", "value"), tensor.chunk(3), strict=True):
                renamed[key.replace("attn.qkv", f"attention.attention.{name}")] = part
        else:
            renamed[key] = tensor
    config = configuration(tensors["pretrained.cls_token"].shape[-1])
    return load_tensors(transformers.DepthAnythingForDepthEstimation, config, renamed)
