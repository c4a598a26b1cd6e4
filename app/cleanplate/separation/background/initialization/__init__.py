"""A first guess at the empty scene, which tells the solver what to leave out."""
