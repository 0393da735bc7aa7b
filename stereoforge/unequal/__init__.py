"""SASS (Song et al., 2023) and the methods that it is compared with: stereo when the right camera is poorer."""
