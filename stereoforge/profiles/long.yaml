# The same experiments as quick, with about ten times the training and more of the papers' comparisons.
profile: long
data:
  corpora:
    varied:
      scenes: {size: [192, 384], max_disparity: 128, layout: varied}
      rendered: 5000
    street:
      scenes: {size: [128, 256], max_disparity: 32, layout: street}
      rendered: 3000
      true_views: true
  rendered_tests:
    rendered:
      scenes: {size: [256, 512], max_disparity: 128, layout: varied}
      count: 100
    rendered_street:
      scenes: {size: [128, 256], max_disparity: 32, layout: street}
      count: 200
filter: {audit: 200}
genstereo:
  generator:
    training: {steps: 8000, checkpoint_every: 500}
  pairs: {count: 2500}
  matcher:
    shape: {width: 32, updates: 2}
    max_disparity: 128
    training: {steps: 4000, checkpoint_every: 500}
  fillers: [background, blank, genstereo]
dms:
  generator:
    training: {steps: 6000, checkpoint_every: 500}
  views: {count: 3000}
  matcher:
    shape: {width: 32, updates: 2}
    training: {steps: 3000, checkpoint_every: 500}
  stereo_variants:
    baseline: {data: filtered/street, masked: true}
    right_only: {data: filtered/street}
    dms: {data: extra_views/prompted, views: [ll, rr, centre]}
    dms_matched: {data: extra_views/matched, views: [ll, rr, centre]}
    true_views: {data: filtered/street, views: [ll, rr, centre]}
  mono:
    training: {steps: 6000, checkpoint_every: 500}
sass:
  matcher:
    max_disparity: 128
    training: {steps: 1500, checkpoint_every: 500}
structured_light:
  matcher:
    max_disparity: 128
    training: {steps: 3000, checkpoint_every: 500}
ssdnet:
  classifier:
    training: {steps: 3000, checkpoint_every: 500}
  network:
    training: {steps: 10000, checkpoint_every: 500}
  factors: [4, 8, 16]
