"""The models that have fixed names. Saved workflows hold these names, so they never change."""

from dataclasses import dataclass

from ..boost_core.spec import BackendSpec

Triple = tuple[float, float, float]
HALF: Triple = (0.5, 0.5, 0.5)
IMAGENET_MEAN: Triple = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION: Triple = (0.229, 0.224, 0.225)
# About what its publisher pads by. It lowers a single pass's error by 8%.
ZOEDEPTH_PADDING = 32


@dataclass(frozen=True)
class Model:
    """repository: where on huggingface.co `weights` is downloaded from; without one, the user supplies a file.
    padding: pixels of mirror image around each crop, for a network that goes wrong at its input's border.
    revision: the commit that is downloaded, where one has been tried. publisher: who has a file that users fetch.
    files: the names under which the publisher's original checkpoint is kept.
    batches: false if a crop's result depends on the others in its batch.
    """

    name: str
    spec: BackendSpec
    megabytes: int
    repository: str | None = None
    weights: str = "model.safetensors"
    files: tuple[str, ...] = ()
    mean: Triple = IMAGENET_MEAN
    deviation: Triple = IMAGENET_DEVIATION
    batches: bool = True
    revision: str | None = None
    publisher: str = ""
    padding: int = 0


def _depth_anything(size: str, attention_share: float, licence: str, megabytes: int) -> Model:
    stem = f"depth_anything_v2_vit{size[0].lower()}"
    return Model(
        f"depth-anything-v2-{size.lower()}",
        BackendSpec(518, 14, attention_share=attention_share, licence=licence),
        megabytes,
        f"depth-anything/Depth-Anything-V2-{size}-hf",
        files=(f"{stem}.pth", f"{stem}_fp32.safetensors", f"{stem}_fp16.safetensors"),
    )


def _dpt(
    name: str,
    repository: str,
    spec: BackendSpec,
    megabytes: int,
    weights: str = Model.weights,
    revision: str | None = None,
) -> Model:
    return Model(name, spec, megabytes, repository, weights, mean=HALF, deviation=HALF, revision=revision)


MODELS = {
    model.name: model
    for model in (
        _depth_anything("Small", 0.30, "Apache-2.0", 99),
        _depth_anything("Base", 0.18, "CC-BY-NC-4.0 (non-commercial)", 390),
        _depth_anything("Large", 0.14, "CC-BY-NC-4.0 (non-commercial)", 1341),
        _dpt(
            "dpt-large",
            "Intel/dpt-large",
            BackendSpec(384, 32, attention_share=0.064, licence="Apache-2.0"),
            1367,
            revision="bc15f29aa3a80d532f2ed650b5e16ac48d8958f9",
        ),
        _dpt(
            "dpt-hybrid",
            "Intel/dpt-hybrid-midas",
            BackendSpec(384, 32, attention_share=0.05, licence="Apache-2.0"),
            490,
            "pytorch_model.bin",
        ),
        _dpt(
            "dpt-beit-large",
            "Intel/dpt-beit-large-512",
            BackendSpec(512, 32, attention_share=0.11, licence="MIT"),
            1376,
        ),
        Model(
            "zoedepth",
            BackendSpec(384, 32, "metric depth", attention_share=0.064, licence="MIT"),
            1380,
            "Intel/zoedepth-nyu-kitti",
            mean=HALF,
            deviation=HALF,
            # It picks its indoor or outdoor head by a vote of the whole batch.
            batches=False,
            padding=ZOEDEPTH_PADDING,
            revision="f364d4c7936e91f465abba182208dd68142bf0ca",
        ),
        Model(
            "midas-v2",
            BackendSpec(384, 32, convolutional=True, licence="MIT"),
            422,
            files=("midas_v21_384.pt", "model-f6b98070.pt", "model-f46da743.pt"),
            publisher="Intel Labs, at https://github.com/isl-org/MiDaS",
        ),
        Model(
            "sgr",
            BackendSpec(448, 32, convolutional=True, licence="research only"),
            209,
            files=("model.pth.tar",),
            publisher="Ke Xian, at https://github.com/KexianHust/Structure-Guided-Ranking-Loss",
        ),
        Model(
            "leres",
            BackendSpec(448, 32, "depth", convolutional=True, licence="non-commercial, no redistribution"),
            531,
            files=("res101.pth",),
            publisher="the University of Adelaide, at https://github.com/aim-uofa/AdelaiDepth",
        ),
    )
}
DEFAULT_MODEL = "depth-anything-v2-small"

MERGERS = ("closed-form", "network", "paper-unet")
DEFAULT_MERGER = "closed-form"
PAPER_MERGER_FILE = "latest_net_G.pth"
PAPER_MERGER_PUBLISHER = "the paper's authors, at https://github.com/compphoto/BoostingMonocularDepth"
PAPER_MERGER_LICENCE = "academic use only"
