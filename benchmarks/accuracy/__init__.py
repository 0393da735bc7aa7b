"""How accurate the commands are, on the public samples."""
