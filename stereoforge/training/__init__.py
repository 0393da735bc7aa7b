"""The training loop, and the batches and losses that methods share."""
