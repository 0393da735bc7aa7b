"""The types of everything in params.yaml. Nothing here imports torch, so checking settings is instant."""
