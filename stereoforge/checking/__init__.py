"""`stereoforge check`: what is wrong with a dataset or with a rig's footage, before any training."""
