"""Where the camera points, frame by frame."""
