"""The five views of the second paper's section 3.1."""

from itertools import groupby

import torch
from numpy.random import Generator
from torch import Tensor

from illusions.defenses.picture_views import at_encoder_scale, blur, gray, warp
from illusions.spaces.space import Encoder

VIEWS = 5


def five_views(pixels: Tensor, random: Generator) -> list[Tensor]:
    """The picture itself; cropped and flipped; rotated and moved; gray; blurred."""
    small, zoom = at_encoder_scale(pixels), random.uniform(1.1, 1.4)
    across, down = random.uniform(-1, 1, 2) * (1 - 1 / zoom)
    degrees = random.choice((-1, 1)) * random.uniform(10, 25)
    return [
        pixels,
        warp(small, 0, zoom, (across, down), flip=True),
        warp(small, degrees, shift=(random.uniform(-0.2, 0.2), 0)),
        gray(small),
        blur(small, random.uniform(1, 2)),
    ]


def embed_views(encoder: Encoder, pixels: Tensor, random: Generator, count: int = VIEWS) -> Tensor:
    """(B, count, D)"""
    batches = [torch.cat(list(alike)) for _, alike in groupby(five_views(pixels, random)[:count], Tensor.size)]
    vectors = torch.cat([encoder(batch) for batch in batches]).split(len(pixels))
    return torch.stack(vectors, dim=1)
