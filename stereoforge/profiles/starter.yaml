# How the shipped matcher was trained. See docs/models.md.
profile: starter
papers: []
starters:
  matcher:
    scenes: {size: [256, 512], max_disparity: 192, layout: varied}
    shape: {width: 48, updates: 3}
    hinted: 0.25
    training: {steps: 21000, batch: 12, crop: [256, 512], learning_rate: 0.0015, warmup: 0.02, weight_decay: 0.01,
      checkpoint_every: 1000}
