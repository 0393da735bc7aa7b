"""Warps, masks and camera geometry. Pixel centres lie on integers; a mask's True is named by the mask."""
