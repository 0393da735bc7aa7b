"""Files: images, disparity maps, shards and models."""
