"""Stereo matchers and the objectives that train them."""
