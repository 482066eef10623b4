"""SD 1.5 and Z-Image, each with its depth control, on random weights and as small as the host allows."""

from pathlib import Path

import comfy.ops
import comfy.sd
import comfy.supported_models
import folder_paths
import torch
from comfy.cldm.cldm import ControlNet
from comfy.ldm.lumina.controlnet import ZImage_Control
from comfy.ldm.models.autoencoder import AutoencoderKL
from comfy.ldm.modules.diffusionmodules.openaimodel import UNetModel
from comfy.model_patcher import ModelPatcher
from comfy.sd1_clip import SDClipModel
from safetensors.torch import save_file

# The host tells SD 1.5 by its width and its context's, and fixes the sizes of the text encoder and the VAE.
UNET = {
    "image_size": 32,
    "in_channels": 4,
    "model_channels": 320,
    "channel_mult": [1],
    "num_res_blocks": [1],
    "num_heads": 8,
    "context_dim": 768,
    "use_spatial_transformer": True,
    "transformer_depth": [1],
    "transformer_depth_output": [1, 1],
    "transformer_depth_middle": 1,
    "legacy": False,
    "operations": comfy.ops.disable_weight_init,
}
VAE = {"double_z": True, "z_channels": 4, "resolution": 256, "in_channels": 3, "out_ch": 3, "ch": 128}
VAE |= {"ch_mult": [1, 2, 4, 4], "num_res_blocks": 2, "attn_resolutions": [], "dropout": 0.0}
Z_IMAGE = {"dim": 256, "n_heads": 2, "n_kv_heads": 2, "qk_norm": True, "ffn_dim_multiplier": 1}


def randomised(parts):
    generator, weights = torch.Generator().manual_seed(0), {}
    # Drawing every number would take longer than the test. The length is prime, so that rows differ.
    noise = torch.randn(100_003, generator=generator).half()
    for prefix, module in parts.items():
        for name, value in module.state_dict().items():
            if value.ndim > 1:
                # The hint passes through eight layers with nothing to normalise it, and would fade away.
                gain = 2 if "hint" in name else 1
                drawn = (gain * noise * value[0].numel() ** -0.5).repeat(value.numel() // len(noise) + 1)
                weights[prefix + name] = drawn[: value.numel()].view(value.shape)
            else:
                weights[prefix + name] = torch.full(value.shape, float(name.endswith("weight"))).half()
    return weights


def save_checkpoints(name):
    checkpoint = {
        "model.diffusion_model.": UNetModel(out_channels=4, **UNET),
        "first_stage_model.": AutoencoderKL(ddconfig=VAE, embed_dim=4),
        "cond_stage_model.transformer.": SDClipModel().transformer,
    }
    for folder, parts in (("checkpoints", checkpoint), ("controlnet", {"": ControlNet(hint_channels=3, **UNET)})):
        save_file(randomised(parts), Path(folder_paths.models_dir, folder, name))


def narrow_z_image():
    """The model, its control, its VAE and a prompt. The host's loaders know them only at full size: 20 GB."""
    sizes = {"patch_size": 2, "in_channels": 16, "cap_feat_dim": 32, "n_layers": 2, "axes_dims": [32, 48, 48]}
    config = comfy.supported_models.ZImage(Z_IMAGE | sizes | {"image_model": "lumina2", "z_image_modulation": True})
    config.set_inference_dtype(torch.float32, None)
    model = config.get_model({})
    control = ZImage_Control(**Z_IMAGE, operations=comfy.ops.manual_cast)
    for network in (model.diffusion_model, control):
        network.load_state_dict(randomised({"": network}))
    vae = comfy.sd.VAE(randomised({"": AutoencoderKL(ddconfig=VAE | {"z_channels": 16}, embed_dim=16)}))
    prompt = [[torch.randn(1, 8, 32, generator=torch.Generator().manual_seed(0)), {}]]
    cpu = torch.device("cpu")
    return ModelPatcher(model, cpu, cpu), ModelPatcher(control, cpu, cpu), vae, prompt
