"""The papers' stereo networks, written from their descriptions, and the one interface that they share."""
