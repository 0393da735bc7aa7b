"""The `stereoforge` command."""
