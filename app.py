"""Serves the page. Hugging Face Spaces starts here too."""

import os

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401  # It must come before anything that could touch CUDA.

from illusions.ui.page import Page

if __name__ == "__main__":
    Page().launch()
