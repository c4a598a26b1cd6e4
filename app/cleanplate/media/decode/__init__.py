"""Video files to upright, timestamped frames."""
