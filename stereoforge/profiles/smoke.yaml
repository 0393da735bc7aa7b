# Every stage for real, at a size that only shows that it runs.
profile: smoke
data:
  corpora:
    varied:
      scenes: {size: [64, 128], max_disparity: 32, layout: varied}
      rendered: 16
      datasets: [own]
    street:
      scenes: {size: [64, 128], max_disparity: 16, layout: street}
      rendered: 8
      datasets: [own]
      true_views: true
  rendered_tests:
    rendered:
      scenes: {size: [64, 128], max_disparity: 32, layout: varied}
      count: 2
    rendered_street:
      scenes: {size: [64, 128], max_disparity: 16, layout: street}
      count: 2
  test_limit: 2
filter: {audit: 2}
genstereo:
  generator:
    model: {scratch: {widths: [8, 16, 16], patch: 4}, steps: 2, guidance: 1.5}
    training: {steps: 4, batch: 2, crop: [64, 64]}
  pairs: {count: 8}
  fillers: [background, genstereo]
  matcher:
    backbone: {name: stereonet}
    repeats: 2
    shape: {width: 16}
    training: {steps: 4, batch: 2, crop: [64, 128]}
dms:
  corpora: [street]
  generator:
    model: {scratch: {widths: [8, 16, 16]}, steps: 2}
    training: {steps: 4, batch: 1, crop: [64, 128]}
  views: {max_disparity: 32}
  matcher:
    shape: {width: 16}
    training: {steps: 4, crop: [64, 128]}
  stereo_variants:
    baseline: {data: filtered/street, masked: true}
    dms: {data: prompted/street, views: [ll, rr, centre]}
  mono:
    training: {steps: 4, batch: 2}
  mono_variants:
    baseline: {data: filtered/street}
    fast: {data: matched/street, views: [ll, rr, centre]}
  tests: {stereo: [rendered_street, motorcycle, middeval3, own], sgm: [rendered_street]}
sass:
  settings: [noise_020]
  matcher:
    shape: {width: 16}
    training: {steps: 4, crop: [64, 128]}
  training: {steps: 4, crop: [64, 128]}
  restorer:
    training: {steps: 4}
  tests: [rendered, motorcycle, middeval3, own]
structured_light:
  matcher:
    training: {steps: 4, crop: [64, 128]}
  hint_rates: [0.1]
  tests: [rendered, motorcycle, middeval3]
ssdnet:
  classifier:
    training: {steps: 4, batch: 8}
  network:
    shape: {width: 16, blocks: 1}
    refinement: {every: 2}
    training: {steps: 6, batch: 2, crop: [64, 64], checkpoint_every: 2}
  sensor_corpora: [varied]
