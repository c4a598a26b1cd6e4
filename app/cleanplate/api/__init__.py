"""What the window, the command and Python programs call."""

from cleanplate.api.result import Separation
from cleanplate.api.separating import separate, warm_up
from cleanplate.layers import Layers

__all__ = ["Layers", "Separation", "separate", "warm_up"]
