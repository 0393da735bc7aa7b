"""`stereoforge adapt`."""
