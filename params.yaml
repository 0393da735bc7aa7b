# Every setting of the pipeline. docs/settings.md explains them; a wrong key or value is refused before any work.
profile: quick  # a label: change the scale with `stereoforge init . --profile NAME`
seed: 0
papers: [genstereo, dms, sass, structured_light, ssdnet]
processes: 1  # that share training and generation: one for each GPU, or a launcher's command

data:
  root: null  # a folder of public datasets, which is only read
  own: {}  # your own footage, by name; `stereoforge init . --data DIR` enters it as `own`
  corpora:  # training data; sizes are [height, width]
    varied:
      scenes: {size: [128, 256], max_disparity: 80, layout: varied}
      rendered: 1200
      datasets: [own]
    multiview:  # DMS's stereo pairs
      scenes: {size: [128, 256], max_disparity: 80, layout: varied}
      rendered: 300
      datasets: [own]
      true_views: true
    street:  # one rig's footage, which monocular depth needs
      scenes: {size: [128, 256], max_disparity: 48, layout: street}
      rendered: 200
      true_views: true
  rendered_tests:
    rendered:
      scenes: {size: [256, 512], max_disparity: 128, layout: varied}
      count: 16
    rendered_multiview:
      scenes: {size: [128, 256], max_disparity: 80, layout: varied}
      count: 40
    rendered_street:
      scenes: {size: [128, 256], max_disparity: 48, layout: street}
      count: 40
  # Those that are not under root are left out. Motorcycle ships with scikit-image.
  public_tests: [motorcycle, middeval3, middlebury, middlebury_multiview, eth3d, kitti2015, kitti2012, kitti_raw,
    gdsr_middlebury, gdsr_lu, gdsr_nyu, gdsr_rgbdd]
  test_limit: 200  # samples per dataset, evenly spaced

filter:
  max_disparity: 300
  max_share_beyond: 0.25
  min_agreement: 0.55
  min_dataset_share: 0.1
  audit: 50
  keep_overlap: false

# In each table of variants, the first is the baseline that the report compares the others with.

genstereo:
  generator:
    data: varied
    model:
      scratch: {widths: [32, 64, 64], patch: 2, noise_levels: 2}
      pretrained: null
      steps: 1
      reference_unet: true
      guidance: 1
    training: {steps: 500, batch: 4, crop: [64, 256], learning_rate: 0.001, checkpoint_every: 50}
    pixel_weight: 10
    guidance_dropout: 0.1
    disparity_dropout: 0.1
  pairs: {data: varied, count: 400, painter: starter, depth_model: null, inpainter: null}
  matcher:
    backbone: null  # the compact matcher; or such as {name: psmnet, size: small}
    start: scratch
    repeats: 1
    shape: {width: 24, updates: 1}
    max_disparity: 96
    training: {steps: 600, batch: 2, crop: [128, 256], learning_rate: 0.002}
  fillers: [background, genstereo, fast]
  tests:
    views: [rendered, motorcycle, middeval3]
    other_views: [middlebury_multiview]
    matching: [rendered, motorcycle, middeval3, eth3d, kitti2015, kitti2012, own]

dms:
  corpora: [multiview, street]
  generator:
    model:
      scratch: {widths: [32, 48, 64], patch: 2, noise_levels: 2}
      pretrained: null
      steps: 1
    training: {steps: 300, batch: 1, crop: [128, 256], learning_rate: 0.001}
  views: {painter: starter, matcher: starter, max_disparity: 96}
  matcher:
    backbone: null
    start: scratch
    repeats: 1
    shape: {width: 24, updates: 1}
    max_disparity: 96
    training: {steps: 400, batch: 2, crop: [128, 256], learning_rate: 0.002}
  loss: {photometric: 2, belief: 0.4, neighbours: 0.5, smoothness: 0.2, edges: 10, ssim_window: 3}
  stereo_variants:  # prompted: the paper's generator. matched: ours, given a matcher's disparity.
    baseline: {data: filtered/multiview, masked: true}
    dms: {data: prompted/multiview, views: [ll, rr, centre]}
    fast: {data: matched/multiview, views: [ll, rr, centre]}
    true_views: {data: filtered/multiview, views: [ll, rr, centre]}
    distilled: {data: matched/multiview, distil: true}
  mono:
    shape: {widths: [16, 24, 32, 48, 64], blocks: 1, size: [64, 128], max_disparity: 0.25, encoder: null}
    loss: {smoothness: 0.001, auto_mask: false, pyramid: true}
    training: {steps: 600, batch: 4, crop: [64, 128], learning_rate: 0.002}
  mono_variants:
    baseline: {data: filtered/street}
    dms: {data: prompted/street, views: [ll, rr, centre]}
    fast: {data: matched/street, views: [ll, rr, centre]}
  tests:
    views: [rendered_street, middlebury_multiview]
    stereo: [rendered_multiview, motorcycle, middeval3, eth3d, kitti2015, kitti2012, own]
    sgm: [rendered_street, motorcycle]
    mono_unscaled: [rendered_street]
    mono: [motorcycle, kitti_raw]

sass:
  data: varied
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
  settings: [resolution_8, noise_020]  # those that run
  matcher:  # the Baseline that every variant starts from
    backbone: null  # the paper's is {name: psmnet_reduced}
    start: scratch
    repeats: 1
    repeated: []
    shape: {width: 24, updates: 1}
    max_disparity: 96
    training: {steps: 300, batch: 2, crop: [128, 256], learning_rate: 0.002}
  training: {steps: 200, batch: 2, crop: [128, 256], learning_rate: 0.001}
  loss: {photometric: 2, ssim_share: 0.85, ssim_window: 3, belief: 0.4, neighbours: 0, smoothness: 0.2, edges: 10}
  descriptor: {patterns: 16, width: 32, reach: 2, freedom: 0.2, gamma: 0.5, tolerance: 3, margin: 0.5}
  restorer:
    shape: {widths: [32, 48, 64]}
    training: {steps: 300, batch: 8, crop: [64, 64], learning_rate: 0.003}
  variants:
    baseline: {}
    restore_baseline: {restored: true}
    daus: {features: encoder, feature_metric: 3, ssim_share: 0.15, rounds: 3}
    sass: {features: sass, feature_metric: 3, ssim_share: 0.15, contrastive: 5}
  tests: [motorcycle, middeval3, kitti2015, own]

structured_light:
  data: varied
  projector: {position: 0.33, dot_density: 0.1, power: 0.7, ambient: 0.6, noise: 0.01}
  sunlight: 8
  matching: {widest_dot: 5, blur: 0.8, window: 7, block: 15, most_differing: 0.37, uniqueness: 0.92, least_region: 200}
  matcher:
    backbone: null  # or psmnet or raft_stereo
    start: starter
    repeats: 1
    shape: {width: 24, updates: 1}
    max_disparity: 96
    training: {steps: 200, batch: 2, crop: [128, 256], shrink: 0.53, learning_rate: 0.0002}
  augmentation: {chance: 0.5, brightness: 0.4, contrast: 0.4, saturation: 0.4, blur: 1, misalignment: 2,
    dot_density: [0.01, 0.15], dot_size: [0.5, 1.2]}
  variants:
    passive: {hinted: 0, speckled: 0.5}
    guided: {hinted: 0.5, speckled: 0.5, hint_rate: null}
  hint_rates: [0.1, 0.2, 0.3, 0.5]
  tests: [motorcycle, middeval3]

ssdnet:
  classifier:
    data: varied
    shape: {widths: [16, 32, 64], blocks: 1}
    training: {steps: 300, batch: 32, crop: [64, 64], learning_rate: 0.003}
  network:
    data: varied
    shape: {width: 48, heads: 2, blocks: 2, patch: 4, local_contrast: true}
    refinement: {every: 10, negatives: 4}  # one epoch in `every`
    training: {steps: 500, batch: 8, crop: [96, 96], optimiser: muon, learning_rate: 0.003}
  factors: [8]
  variants:
    ssdnet: {rgb: 0.01, decomposition: 0.001, contrast: 0.01}
    no_decomposition: {decomposition: 0}
    no_refinement: {contrast: 0}
  sensor_corpora: []
  tests: [rendered, motorcycle, gdsr_middlebury, gdsr_lu, gdsr_nyu, gdsr_rgbdd]

starters: {}  # the `starter` profile rebuilds the shipped model here
