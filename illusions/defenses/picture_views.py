"""Changes to a batch of pictures that keep what they show. Gradients pass through all of them."""

import math
from collections.abc import Callable
from importlib import import_module
from io import BytesIO
from types import ModuleType

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from illusions.media.picture import resize

ENCODER_SIDE = 224


def _transforms() -> ModuleType:
    """torchvision takes seconds to import, and the page can open without it."""
    return import_module("torchvision.transforms.v2.functional")


def jpeg(pixels: Tensor, quality: float) -> Tensor:
    """Real JPEG going forward. Going backward it counts as no change, which is all that an attacker needs."""
    compressed = []
    for picture in pixels.detach().clamp(0, 1).mul(255).round().byte().cpu():
        file = BytesIO()
        _transforms().to_pil_image(picture).save(file, "JPEG", quality=round(quality))
        compressed.append(_transforms().pil_to_tensor(Image.open(file)))
    return torch.stack(compressed).to(pixels) / 255 + (pixels - pixels.detach())


def at_encoder_scale(pixels: Tensor) -> Tensor:
    """An illusion lives at the scale that the encoder sees; blurring finer detail than that would not touch it."""
    shrink = min(1, ENCODER_SIDE / min(pixels.shape[-2:]))
    return resize(pixels, [round(side * shrink) for side in pixels.shape[-2:]])


def warp(
    pixels: Tensor, degrees: float, zoom: float = 1, shift: tuple[float, float] = (0, 0), flip: bool = False
) -> Tensor:
    """Rotates, magnifies, moves and mirrors. A shift of 1 is half the picture."""
    aspect, mirror = pixels.shape[-2] / pixels.shape[-1], -1 if flip else 1
    cos, sin = math.cos(math.radians(degrees)) / zoom, math.sin(math.radians(degrees)) / zoom
    matrix = pixels.new_tensor([[mirror * cos, -sin * aspect, shift[0]], [mirror * sin / aspect, cos, shift[1]]])
    grid = affine_grid(matrix.expand(len(pixels), 2, 3), list(pixels.shape), align_corners=False)
    return grid_sample(pixels, grid, padding_mode="reflection", align_corners=False)


def blur(pixels: Tensor, sigma: float) -> Tensor:
    return _transforms().gaussian_blur(pixels, [9, 9], [sigma, sigma])


def gray(pixels: Tensor) -> Tensor:
    return _transforms().rgb_to_grayscale(pixels).expand_as(pixels)


def add_noise(pixels: Tensor, sigma: float, random: Generator) -> Tensor:
    return pixels + sigma * torch.from_numpy(random.standard_normal(pixels.shape, dtype=np.float32)).to(pixels)


def jitter(pixels: Tensor, random: Generator) -> Tensor:
    transforms = _transforms()
    for adjust in (transforms.adjust_brightness, transforms.adjust_contrast, transforms.adjust_saturation):
        pixels = adjust(pixels, random.uniform(0.5, 1.5))
    if pixels.shape[1] == 1:
        return pixels
    # Hue is turned about the gray axis, because torchvision's way through HSV has no gradient.
    turn = Rotation.from_rotvec(np.full(3, 2 * math.pi * random.uniform(-0.2, 0.2) / 3**0.5))
    return torch.einsum("ij,bjhw->bihw", pixels.new_tensor(turn.as_matrix()), pixels).clamp(0, 1)


def perspective(pixels: Tensor, random: Generator) -> Tensor:
    """Each corner moves inward by up to a quarter of the picture."""
    size, corners = np.array(pixels.shape[:-3:-1]), np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    moved = abs(corners - random.uniform(0, 0.25, (4, 2)))
    return _transforms().perspective(pixels, (corners * size).tolist(), (moved * size).tolist())


def random_view(pixels: Tensor, random: Generator) -> Tensor:
    """One of the views that consensus averages: reframed, then compressed."""
    zoom = random.uniform(1, 1.25)
    across, down = random.uniform(-1, 1, 2) * (1 - 1 / zoom)
    view = warp(at_encoder_scale(pixels), random.uniform(-15, 15), zoom, (across, down), flip=random.random() < 0.5)
    return jpeg(view, random.uniform(15, 30))


def _scaled(change: Callable[[Tensor, Generator], Tensor]) -> Callable[[Tensor, Generator], Tensor]:
    return lambda pixels, random: change(at_encoder_scale(pixels), random)


# Table 8's six, with the settings of the paper's code.
AUGMENTATIONS = {
    "JPEG": _scaled(lambda pixels, random: jpeg(pixels, 75)),
    "blur": _scaled(lambda pixels, random: blur(pixels, random.uniform(1, 5))),
    "rotation": _scaled(lambda pixels, random: warp(pixels, random.uniform(-45, 45))),
    "color jitter": _scaled(jitter),
    "flip": _scaled(lambda pixels, random: pixels.flip(-1)),
    "perspective": _scaled(perspective),
}
