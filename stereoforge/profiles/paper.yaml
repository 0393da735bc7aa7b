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
      datasets: [kitti_eigen_train]
      resize: [384, 1248]
    nyu:
      scenes: {size: [480, 640], max_disparity: 96, layout: varied}
      rendered: 0
      datasets: [gdsr_nyu_train]
    rgbdd:
      scenes: {size: [384, 512], max_disparity: 96, layout: varied}
      rendered: 0
      datasets: [gdsr_rgbdd_train]
  public_tests: [motorcycle, middeval3, middlebury, middlebury_multiview, eth3d, kitti2015, kitti2012, kitti_eigen,
    gdsr_middlebury, gdsr_lu, gdsr_nyu, gdsr_rgbdd]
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
    stereo: [rendered, middeval3, eth3d, kitti2015, kitti2012, own]
    sgm: [kitti2015]
    mono_unscaled: [kitti_eigen]
    mono: [rendered_street, motorcycle, middeval3, eth3d]
sass:
  data: street
  settings: [resolution_2, resolution_4, resolution_6, resolution_8, noise_005, noise_010, noise_015, noise_020, blur_1,
    blur_2, blur_3, blur_4, poisson_003, poisson_005, poisson_007, poisson_009]
  matcher:
    backbone: {name: psmnet_reduced, size: paper}
    max_disparity: 192
    training: {steps: 50000, batch: 8, crop: [256, 512], learning_rate: 0.0001, checkpoint_every: 2000}
  training: {steps: 25000, batch: 8, crop: [256, 512], learning_rate: 0.0001, checkpoint_every: 2000}
  loss: {photometric: 1, ssim_share: 0.15, belief: 0, smoothness: 0.002, edges: 1}  # the paper's 0.5, on disparity / 512
  descriptor: {width: 64}
  restorer:
    shape: {widths: [64, 128, 256]}
    training: {steps: 100000, batch: 16, crop: [128, 128], learning_rate: 0.0002, checkpoint_every: 2000}
  variants:
    baseline: {}
    restore_baseline: {restored: true}
    daus: {features: encoder, feature_metric: 1, ssim_share: 0.15, rounds: 3}
    fcss: {features: fcss, feature_metric: 1, ssim_share: 0.15, contrastive: 0.2}
    sass: {features: sass, feature_metric: 1, ssim_share: 0.15, contrastive: 0.2}
structured_light:
  matcher:
    backbone: {name: raft_stereo, size: paper, options: {levels: 1, cosine: true, gain: 10, spread: 1}}
    start: scratch
    max_disparity: 192
    training: {steps: 235000, batch: 16, crop: [256, 512], learning_rate: 0.0004, warmup: 0.01, checkpoint_every: 2000}
  variants:
    passive: {hinted: 0, speckled: 0.5}
    unspeckled: {hinted: 0, speckled: 0}
    guided: {hinted: 0.5, speckled: 0.5, hint_rate: 0.1}
ssdnet:
  classifier:
    data: nyu
    shape: {widths: [64, 128, 256, 512], blocks: 4}
    training: {steps: 30000, batch: 256, learning_rate: 0.001, checkpoint_every: 2000}
  network:
    data: nyu
    shape: {width: 64, heads: 4, blocks: 6, patch: 1, local_contrast: false}
    training: {steps: 100000, batch: 16, crop: [128, 128], optimiser: adamw, learning_rate: 0.0002, decay: cosine,
      checkpoint_every: 2000}
  factors: [4, 8, 16]
  sensor_corpora: [rgbdd]
