"""What `altproj` is made of."""
