"""What is open and what is known about it. Nothing here imports Qt."""
