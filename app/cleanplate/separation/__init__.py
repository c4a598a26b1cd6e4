"""Frames -> model -> background and matte. No files, no Qt."""
