"""Depth super-resolution, guided by colour."""
