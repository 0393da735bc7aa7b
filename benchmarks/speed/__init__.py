"""How quick and how large each feature is, beside a baseline in the same run."""
