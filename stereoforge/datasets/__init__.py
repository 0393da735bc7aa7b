"""Readers for public datasets in their official layouts. They only ever read."""
