"""What `learn_dictionary` is made of."""
