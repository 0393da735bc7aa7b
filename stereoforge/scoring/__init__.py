"""`stereoforge evaluate`: any tool's predictions, under each benchmark's own protocol."""
