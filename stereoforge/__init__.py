"""Depth from cameras that have no labels. `docs/library.md` states the conventions that every module shares."""
