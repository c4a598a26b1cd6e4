"""What the window, the command and Python programs call."""

lazy from cleanplate.api.result import Separation
lazy from cleanplate.api.separating import separate, warm_up
lazy from cleanplate.core.layers import Layers

__all__ = ["Layers", "Separation", "separate", "warm_up"]
