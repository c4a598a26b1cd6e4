"""Finding what moves against the scene's own motion, for a camera that moves."""
