# The same experiments as quick, with more training and more of the papers' comparisons. It downloads a ResNet-18.
profile: long
data:
  corpora:
    varied:
      scenes: {size: [192, 384], max_disparity: 128, layout: varied}
      rendered: 3000
      datasets: [own]
    multiview:
      scenes: {size: [128, 256], max_disparity: 80, layout: varied}
      rendered: 1000
      datasets: [own]
      true_views: true
    street:
      scenes: {size: [128, 256], max_disparity: 48, layout: street}
      rendered: 1000
      true_views: true
  rendered_tests:
    rendered:
      scenes: {size: [256, 512], max_disparity: 128, layout: varied}
      count: 50
    rendered_multiview:
      scenes: {size: [128, 256], max_disparity: 80, layout: varied}
      count: 100
    rendered_street:
      scenes: {size: [128, 256], max_disparity: 48, layout: street}
      count: 100
filter: {audit: 100}
genstereo:
  generator:
    training: {steps: 1500, checkpoint_every: 150}
  pairs: {count: 800}
  matcher:
    repeats: 3
    training: {steps: 900, checkpoint_every: 300}
  fillers: [background, blank, inpainting, genstereo, fast]
  tests:
    views: [rendered, middeval3, middlebury]
    matching: [rendered, middeval3, middlebury, eth3d, kitti2015, own]
dms:
  generator:
    training: {steps: 1000, checkpoint_every: 500}
  matcher:
    shape: {updates: 2}
    training: {steps: 1400, checkpoint_every: 350}
  stereo_variants:
    baseline: {data: filtered/multiview, masked: true}
    right_only: {data: filtered/multiview}
    dms_outer: {data: prompted/multiview, views: [ll, rr]}
    dms_centre: {data: prompted/multiview, views: [centre]}
    dms: {data: prompted/multiview, views: [ll, rr, centre]}
    fast_outer: {data: matched/multiview, views: [ll, rr]}
    fast_centre: {data: matched/multiview, views: [centre]}
    fast: {data: matched/multiview, views: [ll, rr, centre]}
    true_outer: {data: filtered/multiview, views: [ll, rr]}
    true_centre: {data: filtered/multiview, views: [centre]}
    true_views: {data: filtered/multiview, views: [ll, rr, centre]}
    distilled: {data: matched/multiview, distil: true}
  mono:
    shape: {widths: [16, 32, 48, 64, 96], encoder: {name: microsoft/resnet-18}}
    training: {steps: 1200, learning_rate: 0.001, checkpoint_every: 400}
  mono_variants:
    baseline: {data: filtered/street}
    dms: {data: prompted/street, views: [ll, rr, centre]}
    fast_outer: {data: matched/street, views: [ll, rr]}
    fast: {data: matched/street, views: [ll, rr, centre]}
    true_views: {data: filtered/street, views: [ll, rr, centre]}
  tests:
    stereo: [rendered_multiview, rendered, middeval3, middlebury, eth3d, kitti2015, own]
    sgm: [rendered_street, middeval3]
sass:
  data: multiview
  settings: [resolution_8, noise_020, blur_3, poisson_005]
  matcher:
    repeats: 3
    repeated: [noise_020]
    training: {steps: 500, checkpoint_every: 250}
  training: {steps: 500, checkpoint_every: 250}
  restorer:
    training: {steps: 1500, checkpoint_every: 500}
  variants:
    baseline: {}
    restore_baseline: {restored: true}
    daus: {features: encoder, feature_metric: 3, ssim_share: 0.15, rounds: 3}
    fcss: {features: fcss, feature_metric: 3, ssim_share: 0.15, contrastive: 5}
    sass: {features: sass, feature_metric: 3, ssim_share: 0.15, contrastive: 5}
  tests: [rendered_multiview, middeval3, kitti2015, own]
structured_light:
  matcher:
    max_disparity: 128
    training: {steps: 800, checkpoint_every: 200}
  variants:
    passive: {hinted: 0, speckled: 0.5}
    unspeckled: {hinted: 0, speckled: 0}
    guided_exact: {hinted: 0.5, speckled: 0.5, hint_rate: 0.1}
    guided: {hinted: 0.5, speckled: 0.5, hint_rate: null}
  tests: [middlebury, middeval3]
ssdnet:
  classifier:
    training: {steps: 3000, checkpoint_every: 500}
  network:
    training: {steps: 2000, checkpoint_every: 500}
  factors: [4, 8, 16]
  sensor_corpora: [varied]
