# The only definition of the pipeline.
#
# `plan` runs first and writes a file per stage with that stage's `params` and a digest of the code it imports. A stage
# reads its settings from that file alone, and its `main` receives its other `deps` as arguments, in order.
stages:
  plan:
    cmd: python -m pipeline.plan
    always_changed: true
    outs:
      - .plan: {cache: false}

  # Data

  collect:
    foreach: ${data.corpora}
    do:
      cmd: python -m stages collect
      params: [seed, data.root, data.own, "data.corpora.${key}"]
      deps: [".plan/collect@${key}.json"]
      outs: ["data/collected/${key}"]

  filter:
    foreach: ${data.corpora}
    do:
      cmd: python -m stages filter
      params: [filter]
      deps: [".plan/filter@${key}.json", "data/collected/${key}", data/test]
      outs: ["data/filtered/${key}"]

  collect_tests:
    cmd: python -m stages collect_tests
    params: [seed, data.root, data.own, data.rendered_tests, data.public_tests, data.test_limit]
    deps: [.plan/collect_tests.json]
    outs: [data/test]

  # Generators and generated views

  finetune_genstereo:
    cmd: python -m stages finetune.genstereo
    params: [seed, genstereo.generator]
    deps: [.plan/finetune_genstereo.json, "data/filtered/${genstereo.generator.data}"]
    outs: [models/genstereo/generator]

  finetune_dms:
    foreach: ${dms.corpora}
    do:
      cmd: python -m stages finetune.dms
      params: [seed, dms.generator]
      deps: [".plan/finetune_dms@${item}.json", "data/filtered/${item}"]
      outs: ["models/dms/generator/${item}"]

  generate_right:
    cmd: python -m stages generate.right
    params: [seed, genstereo.pairs]
    deps: [.plan/generate_right.json, "data/filtered/${genstereo.pairs.data}", models/genstereo/generator]
    outs: [data/right_views]

  generate_prompted:
    foreach: ${dms.corpora}
    do:
      cmd: python -m stages generate.prompted
      params: [seed]
      deps: [".plan/generate_prompted@${item}.json", "data/filtered/${item}", "models/dms/generator/${item}"]
      outs: ["data/prompted/${item}"]

  generate_matched:
    foreach: ${dms.corpora}
    do:
      cmd: python -m stages generate.matched
      params: [seed, dms.views]
      deps: [".plan/generate_matched@${item}.json", "data/filtered/${item}"]
      outs: ["data/matched/${item}"]

  # Degraded test sets. Training degrades its own samples afresh at every step.

  degrade:
    cmd: python -m stages degrade
    params: [seed, sass.degradations, sass.settings, sass.tests]
    deps: [.plan/degrade.json, data/test]
    outs: [data/degraded]

  speckle:
    cmd: python -m stages speckle
    params: [seed, structured_light.projector, structured_light.sunlight, structured_light.matching,
      structured_light.tests]
    deps: [.plan/speckle.json, data/test]
    outs: [data/speckled]

  # Training

  train_genstereo:
    foreach: ${genstereo.fillers}
    do:
      cmd: python -m stages train.genstereo
      params: [seed, genstereo.matcher]
      deps: [".plan/train_genstereo@${item}.json", data/right_views]
      outs: ["models/genstereo/stereo/${item}"]

  train_dms:
    foreach: ${dms.stereo_variants}
    do:
      cmd: python -m stages train.dms
      params: [seed, dms.matcher, dms.loss, "dms.stereo_variants.${key}"]
      deps: [".plan/train_dms@${key}.json", "data/${item.data}"]
      outs: ["models/dms/stereo/${key}"]

  train_mono:
    foreach: ${dms.mono_variants}
    do:
      cmd: python -m stages train.mono
      params: [seed, dms.mono, "dms.mono_variants.${key}"]
      deps: [".plan/train_mono@${key}.json", "data/${item.data}"]
      outs: ["models/dms/mono/${key}"]

  train_restorer:
    foreach: ${sass.settings}
    do:
      cmd: python -m stages train.restorer
      params: [seed, sass.restorer, "sass.degradations.${item}"]
      deps: [".plan/train_restorer@${item}.json", "data/filtered/${sass.data}"]
      outs: ["models/sass/restorer/${item}"]

  train_sass_shared:
    foreach: ${sass.settings}
    do:
      cmd: python -m stages train.sass_shared
      params: [seed, sass.matcher, sass.loss, "sass.degradations.${item}"]
      deps: [".plan/train_sass_shared@${item}.json", "data/filtered/${sass.data}"]
      outs: ["models/sass/shared/${item}"]

  train_sass:
    foreach: ${sass.settings}
    do:
      cmd: python -m stages train.sass
      params: [seed, sass.matcher, sass.training, sass.loss, sass.descriptor, sass.variants, "sass.degradations.${item}"]
      deps: [".plan/train_sass@${item}.json", "data/filtered/${sass.data}", "models/sass/shared/${item}",
        "models/sass/restorer/${item}"]
      outs: ["models/sass/variants/${item}"]

  train_structured_light:
    foreach: ${structured_light.variants}
    do:
      cmd: python -m stages train.structured_light
      params: [seed, structured_light.matcher, structured_light.augmentation, "structured_light.variants.${key}"]
      deps: [".plan/train_structured_light@${key}.json", "data/filtered/${structured_light.data}"]
      outs: ["models/structured_light/${key}"]

  train_classifier:
    cmd: python -m stages train.classifier
    params: [seed, ssdnet.classifier]
    deps: [.plan/train_classifier.json, "data/filtered/${ssdnet.classifier.data}"]
    outs: [models/ssdnet/classifier]

  train_ssdnet:
    foreach: ${ssdnet.factors}
    do:
      cmd: python -m stages train.ssdnet
      params: [seed, ssdnet.network, ssdnet.variants]
      deps: [".plan/train_ssdnet@${item}.json", "data/filtered/${ssdnet.network.data}", models/ssdnet/classifier]
      outs: ["models/ssdnet/x${item}"]

  train_ssdnet_sensor:
    foreach: ${ssdnet.sensor_corpora}
    do:
      cmd: python -m stages train.ssdnet_sensor
      params: [seed, ssdnet.network, ssdnet.variants]
      deps: [".plan/train_ssdnet_sensor@${item}.json", "data/filtered/${item}", models/ssdnet/classifier]
      outs: ["models/ssdnet/sensor/${item}"]

  train_starter:
    foreach: ${starters}
    do:
      cmd: python -m stages starter.${key}
      params: [seed, "starters.${key}"]
      deps: [".plan/train_starter@${key}.json"]
      outs: ["models/starters/${key}"]

  # Results. A paper that is not in `papers` skips its evaluation, and every stage that nothing else needs.

  evaluate:
    foreach: {genstereo: test, dms: test, sass: degraded, structured_light: speckled, ssdnet: test}
    do:
      cmd: python -m stages evaluate.${key}
      params: [seed, "${key}"]
      deps: [".plan/evaluate@${key}.json", "data/${item}", "models/${key}"]
      outs: ["reports/${key}"]

  report:
    cmd: python -m stages report
    params: [profile, papers]
    deps: [.plan/report.json, data/filtered, reports/genstereo, reports/dms, reports/sass, reports/structured_light,
      reports/ssdnet]
    outs: [reports/index.html, reports/tables]
    plots:
      - reports/curves: {x: step, y: loss}
    metrics:
      - reports/metrics.json: {cache: false}
