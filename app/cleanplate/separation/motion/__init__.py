"""Finding what moves against the scene's own motion, for a camera that moves."""

BOUNDARY = 128  # the least score of a subject's pixel, at the usual sensitivity
