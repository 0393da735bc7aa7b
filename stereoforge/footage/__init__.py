"""A user's own pictures and videos, as a stream of named frames."""
