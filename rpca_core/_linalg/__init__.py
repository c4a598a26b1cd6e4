"""Factorizations and tuned products."""
