"""Starts app.py as ZeroGPU does, with the real `spaces` package. Only its two calls into CUDA are left out."""

import runpy
import sys

import spaces.zero.torch

from illusions.tasks import sketch

spaces.zero.torch.init = spaces.zero.torch.move = lambda *arguments, **options: None
sketch.STEPS = 2
runpy.run_path(sys.argv[1], run_name="__main__")
