"""One pass over the frames: cuts, windows and samples."""
