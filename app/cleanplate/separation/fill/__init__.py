"""Filling in the background behind subjects, from the frames that saw it."""
