"""Thin stages: each reads typed settings, calls the library and writes the outputs that dvc.yaml declares."""
