"""Scenes whose brightness is their depth, and small networks to run on them."""

import cv2
import numpy as np
import torch
import transformers
from skimage.data import rocket

from depth_boost import Backend, BackendSpec
from depth_boost.boost_core.ops import blur, stretch

SPEC = BackendSpec(96, 8)


def scene(seed, height=300, width=420):
    """A uint8 image, and its true inverse depth: discs and thin bars over a slope."""
    random = np.random.default_rng(seed)
    depth = np.linspace(0.1, 0.3, height, dtype=np.float32)[:, None].repeat(width, 1)
    short = min(height, width)
    for number, value in enumerate(np.linspace(0.45, 0.95, 22)):
        start, end = (tuple(map(int, random.integers(0, (width, height)))) for _ in range(2))
        if number % 2:
            cv2.line(depth, start, end, value, max(1, short // 75))
        else:
            cv2.circle(depth, start, int(short * random.uniform(0.03, 0.12)), value, -1)
    return np.dstack([(depth * 255).round().astype(np.uint8)] * 3), depth


def look(crops):
    """Like a depth network: soft in its own pixels, with a scale and a shift for each crop."""
    return 3 * stretch(blur(crops.mean(1, keepdim=True), 1.2)) + 1


def backend(predict=look, spec=SPEC, batch=1):
    return Backend(predict, spec, batch_size=lambda: batch)


def correlation(first, second):
    return np.corrcoef(np.asarray(first).ravel(), np.asarray(second).ravel())[0, 1]


def error(found, truth):
    """RMS, after fitting a scale and a shift."""
    return np.asarray(truth).std() * np.sqrt(max(0, 1 - correlation(found, truth) ** 2))


ENCODER = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 64}
NECK = {"neck_hidden_sizes": [8, 16, 16, 16], "fusion_hidden_size": 16}


def tiny_config(family):
    """Each family's real architecture, a few channels wide."""
    taps = {"out_indices": [1, 2, 3, 4], "reshape_hidden_states": False, **ENCODER}
    beit = transformers.BeitConfig(image_size=96, use_relative_position_bias=True, **taps)
    if family == "depth-anything":
        dino = transformers.Dinov2Config(image_size=98, patch_size=14, **taps)
        return transformers.DepthAnythingConfig(backbone_config=dino, reassemble_hidden_size=32, **NECK)
    if family == "beit":
        return transformers.DPTConfig(backbone_config=beit, **NECK)
    if family == "zoedepth":
        bins = [{"name": name, "n_bins": 8, "min_depth": 0.001, "max_depth": 10.0} for name in ("nyu", "kitti")]
        router = {"num_patch_transformer_layers": 4, "patch_transformer_hidden_size": 128}
        router |= {"patch_transformer_intermediate_size": 16, "patch_transformer_num_attention_heads": 2}
        return transformers.ZoeDepthConfig(
            backbone_config=beit, bin_configurations=bins, bottleneck_features=16, **router, **NECK
        )
    plain = {"image_size": 96, "backbone_out_indices": [0, 1, 2, 3], **ENCODER, **NECK}
    if family == "hybrid":
        stages = {"depths": [1, 1, 1], "hidden_sizes": [8, 16, 32], "embedding_size": 8, "num_groups": 2}
        bit = transformers.BitConfig(
            global_padding="same",
            layer_type="bottleneck",
            embedding_dynamic_padding=True,
            out_indices=[1, 2, 3],
            **stages,
        )
        return transformers.DPTConfig(
            is_hybrid=True, backbone_config=bit, backbone_featmap_shape=[1, 32, 6, 6], **plain
        )
    return transformers.DPTConfig(**plain)


def save_tiny_model(folder, family="dpt"):
    torch.manual_seed(0)
    model = transformers.AutoModelForDepthEstimation.from_config(tiny_config(family))
    # The library's own initial weights let the signal die before it reaches the output.
    for layer in model.modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.ConvTranspose2d):
            torch.nn.init.kaiming_normal_(layer.weight, a=1)
            if layer.out_channels == 1:
                layer.weight.data.abs_()
    model.save_pretrained(folder)
    return folder


def furry_ball():
    """A shaded ball of ginger fur, a real photo to put behind it, and the ball's true alpha."""
    random, large = np.random.default_rng(0), np.zeros((3 * 420, 3 * 600), np.uint8)
    cv2.circle(large, (900, 900), 480, 255, -1)
    light = np.full_like(large, 200)
    for angle, start in zip(random.uniform(0, 2 * np.pi, 9000), 480 * random.random(9000) ** 0.4, strict=True):
        tuft = 1 + 0.6 * np.sin(17 * angle)
        ends = [
            (900, 900) + (start + length) * np.array([np.cos(angle + turn), np.sin(angle + turn)])
            for length, turn in ((0, 0), (tuft * random.uniform(40, 110), random.normal(0, 0.04)))
        ]
        for canvas, value in ((large, 255), (light, int(random.integers(150, 256)))):
            cv2.line(canvas, *(end.astype(int) for end in ends), value, 2)
    alpha, light = (cv2.resize(each, (600, 420), interpolation=cv2.INTER_AREA) / 255 for each in (large, light))
    fur = (light * np.linspace(1.3, 0.5, 420)[:, None])[..., None] * (0.85, 0.55, 0.3)
    behind = rocket()[:420, :600] / 255
    return fur, behind, alpha
