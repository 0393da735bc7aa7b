# Rebuilds the starter models. docs/models.md says how the shipped weights were trained.
profile: starter
papers: []
starters:
  matcher:
    scenes: {size: [384, 640], max_disparity: 216, layout: varied, harsh: 0.3}
    shape: {width: 48, updates: 3}
    max_disparity: 192
    hinted: 0.25
    harsh_cameras: 0.3
    training: {steps: 40000, batch: 12, crop: [384, 640], learning_rate: 0.0015, warmup: 0.02, weight_decay: 0.01,
      checkpoint_every: 1000}
  generator:
    scenes: {size: [256, 512], max_disparity: 112, layout: varied}
    count: 4000
    shape: {widths: [32, 48, 64, 96, 128], noise_levels: 4, steps: 2}
    training: {steps: 12000, batch: 8, crop: [96, 192], zoom: 0.4, learning_rate: 0.003, warmup: 0.02, weight_decay: 0.01,
      checkpoint_every: 1000}
  upsampler:
    scenes: {size: [384, 448], max_disparity: 128, layout: varied}
    count: 5000
    shape: {widths: [32, 64, 96, 128], rounds: 3}
    training: {steps: 20000, batch: 8, crop: [160, 160], optimiser: muon, learning_rate: 0.0018, warmup: 0.01,
      weight_decay: 0.03, checkpoint_every: 1000}
