"""Monocular structured light, and `stereoforge speckle`."""
