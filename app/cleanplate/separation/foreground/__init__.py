"""From a frame and its background to a matte: evidence, shadows, labelling."""
