"""Diffusion models that make new views along the baseline."""
