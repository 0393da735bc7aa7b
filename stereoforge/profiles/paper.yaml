# Stable Diffusion, public training sets and the papers' budgets, for GPUs. docs/methods.md lists where this still
# differs from the papers.
profile: paper
data:
  corpora:
    varied:
      scenes: {size: [512, 960], max_disparity: 192, layout: varied}
      rendered: 0
      datasets: [sceneflow, tartanair]
    street:
      scenes: {size: [384, 1248], max_disparity: 96, layout: street}
      rendered: 0
      datasets: [kitti_raw]
      resize: [384, 1248]
  public_tests: [motorcycle, middeval3, middlebury, middlebury_multiview, eth3d, kitti2015, kitti2012, gdsr_middlebury,
    gdsr_nyu]
  test_limit: 1000
genstereo:
  generator:
    model:
      scratch: null
      pretrained:
        name: stable-diffusion-v1-5/stable-diffusion-v1-5
        vae: stabilityai/sd-vae-ft-mse
        image_encoder: lambdalabs/sd-image-variations-diffusers
      steps: 50
      guidance: 1.5
    training: {steps: 342000, batch: 6, crop: [512, 512], learning_rate: 0.00001, warmup: 0.003, decay: constant,
      weight_decay: 0.01, checkpoint_every: 2000}
    pixel_weight: 1
  pairs:
    count: 35000
    depth_model: depth-anything/Depth-Anything-V2-Large-hf
    inpainter: stable-diffusion-v1-5/stable-diffusion-inpainting
  matcher:
    backbone: {name: psmnet, size: paper}
    max_disparity: 192
    training: {steps: 250000, batch: 2, crop: [320, 608], learning_rate: 0.001, checkpoint_every: 2000}
  fillers: [background, blank, inpainting, genstereo, fast]
dms:
  corpora: [street]
  generator:
    model:
      scratch: null
      pretrained: {name: stabilityai/stable-diffusion-2}
      steps: 32
    training: {steps: 95000, batch: 4, crop: [384, 1248], learning_rate: 0.00002, warmup: 0, decay: constant,
      weight_decay: 0.01, checkpoint_every: 2000}
  views: {max_disparity: 192}
  matcher:
    backbone: {name: pasmnet, size: paper}
    max_disparity: 192
    training: {steps: 100000, batch: 8, crop: [320, 640], learning_rate: 0.0001, warmup: 0.005, decay: cosine,
      weight_decay: 0.01, checkpoint_every: 2000}
  loss: {neighbours: 0, smoothness: 0.1, edges: 1, ssim_window: 11}
  stereo_variants:
    baseline: {data: filtered/street, masked: true}
    right_only: {data: filtered/street}
    outer: {data: prompted/street, views: [ll, rr]}
    centre: {data: prompted/street, views: [centre]}
    dms: {data: prompted/street, views: [ll, rr, centre]}
    fast: {data: matched/street, views: [ll, rr, centre]}
    distilled: {data: matched/street, distil: true}
  mono:
    shape: {widths: [64, 64, 128, 256, 512], size: [192, 640], max_disparity: 0.3, encoder: {name: microsoft/resnet-18}}
    loss: {auto_mask: true, pyramid: false}
    training: {steps: 75000, batch: 12, crop: [192, 640], learning_rate: 0.0001, checkpoint_every: 2000}
  mono_variants:
    baseline: {data: filtered/street}
    dms: {data: prompted/street, views: [ll, rr, centre]}
  tests:
    stereo: [rendered, middeval3, eth3d, kitti2015, kitti2012]
    sgm: [kitti2015]
    mono_unscaled: []
    mono: [rendered_street, motorcycle, middeval3, eth3d]
sass:
  data: street
  degradations:
    resolution_2: {kind: resolution, level: 2}
    resolution_4: {kind: resolution, level: 4}
    resolution_6: {kind: resolution, level: 6}
    resolution_8: {kind: resolution, level: 8}
    noise_005: {kind: noise, level: 0.05}
    noise_010: {kind: noise, level: 0.1}
    noise_015: {kind: noise, level: 0.15}
    noise_020: {kind: noise, level: 0.2}
    blur_1: {kind: blur, level: 1}
    blur_2: {kind: blur, level: 2}
    blur_3: {kind: blur, level: 3}
    blur_4: {kind: blur, level: 4}
    poisson_003: {kind: poisson, level: 0.03}
    poisson_005: {kind: poisson, level: 0.05}
    poisson_007: {kind: poisson, level: 0.07}
    poisson_009: {kind: poisson, level: 0.09}
  matcher:
    start: scratch
    shape: {width: 32, updates: 2}
    max_disparity: 192
    training: {steps: 50000, batch: 8, crop: [256, 512], learning_rate: 0.0001, checkpoint_every: 2000}
structured_light:
  matcher:
    start: scratch
    shape: {width: 48, updates: 3}
    max_disparity: 192
    training: {steps: 235000, batch: 16, crop: [256, 512], learning_rate: 0.0004, warmup: 0.01, checkpoint_every: 2000}
ssdnet:
  classifier:
    shape: {widths: [64, 128, 256, 512], blocks: 4}
    training: {steps: 30000, batch: 256, learning_rate: 0.001, checkpoint_every: 2000}
  network:
    shape: {width: 64, heads: 4, blocks: 6, patch: 1, local_contrast: false}
    training: {steps: 100000, batch: 16, crop: [128, 128], learning_rate: 0.0002, decay: cosine, checkpoint_every: 2000}
  factors: [4, 8, 16]
