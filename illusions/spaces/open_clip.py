"""Any image and text model that open_clip knows, named `ARCHITECTURE/TAG` or `hf-hub:OWNER/REPO`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import open_clip
from open_clip.modified_resnet import ModifiedResNet
from open_clip.pretrained import download_pretrained, download_pretrained_from_hf
from open_clip.transform import PreprocessCfg
from open_clip.transformer import VisionTransformer
from torch import Tensor, nn

from illusions.errors import InputError, ModelError
from illusions.spaces.clip_inputs import prepare_picture, text_preparer
from illusions.spaces.hub import downloading
from illusions.spaces.info import SpaceInfo
from illusions.spaces.space import Space, Tower
from illusions.spaces.weights import HUB_PREFIX, Weights, require_memory, size_on_disk

CONFIG_FILE = "open_clip_config.json"


@dataclass(frozen=True)
class _Tagged:
    """One of the checkpoints that open_clip lists, which is a single file."""

    architecture: str
    tag: str

    def __post_init__(self) -> None:
        if not (tags := open_clip.list_pretrained_tags_by_model(self.architecture)):
            known = dict.fromkeys(architecture for architecture, _ in open_clip.list_pretrained())
            raise InputError(f"open_clip has no weights for “{self.architecture}”. Choose from {', '.join(known)}.")
        if self.tag not in tags:
            raise InputError(f"Write open_clip:{self.architecture}/TAG, where TAG is one of {', '.join(tags)}.")

    def fetch(self) -> Path:
        with downloading(f"{self.architecture}/{self.tag}"):
            return Path(download_pretrained(open_clip.get_pretrained_cfg(self.architecture, self.tag)))

    def build(self, file: Path) -> tuple[nn.Module, str]:
        """The model, and the name under which open_clip finds its tokenizer."""
        # Given only a file, open_clip would use the wrong activation or pixel scale for some checkpoints.
        settings = open_clip.get_pretrained_cfg(self.architecture, self.tag)
        model = open_clip.create_model(
            self.architecture,
            str(file),
            force_quick_gelu=settings.get("quick_gelu", False),
            force_preprocess_cfg=settings,
            force_custom_text=True,
            require_pretrained=True,
        )
        return model, self.architecture


@dataclass(frozen=True)
class _Published:
    """A folder on the Hub with a checkpoint and its configuration."""

    repo: str

    def fetch(self) -> Path:
        with downloading(self.repo):
            download_pretrained_from_hf(self.repo, CONFIG_FILE)
            return Path(download_pretrained_from_hf(self.repo)).parent

    def build(self, folder: Path) -> tuple[nn.Module, str]:
        config = (folder / CONFIG_FILE).read_text()
        if "trust_remote_code" in config:
            raise ModelError(f"{self.repo} asks to run code of its own, which is never done here.")
        name = f"local-dir:{folder}"
        model = open_clip.create_model(name, force_custom_text=True, require_pretrained=True)
        return model, HUB_PREFIX + self.repo if "hf_tokenizer_name" in config else name


class _Pooled(nn.Module):
    """Captioning models' towers give their tokens beside the vector."""

    def __init__(self, tower: nn.Module) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, inputs: Tensor) -> Tensor:
        output = self.tower(inputs)
        return output[0] if isinstance(output, tuple) else output


def load(info: SpaceInfo, checkpoint: str | None = None) -> Space:
    architecture, _, tag = info.embedding.partition("/")
    is_published = info.embedding.startswith(HUB_PREFIX)
    source = _Published(info.embedding.removeprefix(HUB_PREFIX)) if is_published else _Tagged(architecture, tag)
    weights = Weights(info.name, source, checkpoint)

    def towers() -> dict[str, Tower]:
        with weights.loading() as path:
            require_memory(2 * size_on_disk(path))
            model, tokenizer_name = source.build(path)
            with downloading(f"the tokenizer of {info.title}"):  # Most are built in, but SigLIP's is on the Hub.
                tokenizer = open_clip.get_tokenizer(tokenizer_name)
            config = PreprocessCfg(**open_clip.get_model_preprocess_cfg(model))
            visual = model.get_submodule("visual")
            recordable = isinstance(visual, VisionTransformer | ModifiedResNet)
            return {
                "image": Tower(partial(prepare_picture, config=config), _Pooled(visual), recordable),
                "text": Tower(text_preparer(tokenizer, model.text), _Pooled(model.get_submodule("text"))),
            }

    return Space(info, dict.fromkeys(info.modalities, towers), weights.revision)
