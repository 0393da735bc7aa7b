class StereoforgeError(Exception):
    """A problem that the user can fix. Commands and stages print its message without a traceback."""
