"""From a window's samples to its model: initialize, solve, lift."""
