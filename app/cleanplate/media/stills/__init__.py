"""Photos and TIFF stacks to frames."""
