"""`stereoforge predict`."""
