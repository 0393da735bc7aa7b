# Rebuilds the starter matcher. docs/models.md says how the shipped weights were trained.
profile: starter
papers: []
starters:
  matcher:
    scenes: {size: [256, 512], max_disparity: 192, layout: varied}
    shape: {width: 48, updates: 3}
    max_disparity: 192
    hinted: 0.25
    training: {steps: 30000, batch: 12, crop: [256, 512], learning_rate: 0.0015, warmup: 0.02, weight_decay: 0.01,
      checkpoint_every: 1000}
