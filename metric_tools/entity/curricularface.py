"""CurricularFace's IR-101 backbone. Attribute names are those of the published checkpoint."""

import torch
from torch import nn

GROUPS = ((3, 64), (13, 128), (30, 256), (3, 512))  # units, channels
EMBEDDING = 512
LAST_GRID = 7  # cells a side, from 112 pixels


class Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.shortcut_layer = (
            nn.MaxPool2d(1, stride)
            if inputs == outputs
            else nn.Sequential(
                nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
            )
        )
        self.res_layer = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.Conv2d(inputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.PReLU(outputs),
            nn.Conv2d(outputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.shortcut_layer(features) + self.res_layer(features)


class CurricularFace(nn.Module):
    """Aligned RGB faces in [-1, 1], (n, 3, 112, 112) -> (n, 512), not yet of unit length."""

    def __init__(self) -> None:
        super().__init__()
        channels = GROUPS[0][1]
        self.input_layer = nn.Sequential(
            nn.Conv2d(3, channels, 3, 1, 1, bias=False),
            nn.BatchNorm2d(channels),
            nn.PReLU(channels),
        )
        self.body = nn.Sequential()
        for count, width in GROUPS:
            self.body.append(Unit(channels, width, 2))
            self.body.extend(Unit(width, width, 1) for _ in range(count - 1))
            channels = width
        self.output_layer = nn.Sequential(
            nn.BatchNorm2d(channels),
            nn.Identity(),  # dropout, in training
            nn.Flatten(),
            nn.Linear(channels * LAST_GRID**2, EMBEDDING),
            nn.BatchNorm1d(EMBEDDING, affine=False),
        )

    def forward(self, faces: torch.Tensor) -> torch.Tensor:
        return self.output_layer(self.body(self.input_layer(faces)))
