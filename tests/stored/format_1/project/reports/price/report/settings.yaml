seed: 4321
studies:
  price:
    data:
      types: {district: category}
      path: data/raw/lots.csv
      target: price
      id: [lot]
      drop: []
      keep: {}
      labels: {area: Area (m2)}
    prepare: {test_size: 0.25, split: random, folds: 2, log_target: true}
    train:
      members: 2
      max_steps: 30
      networks:
        auto:
          hidden: auto
          inputs: [area, district]
        small:
          hidden: [2]
    evaluate: {coverage: 0.9}
    explain:
      network: small
      rows: 1
      worst: 0
      sample: 10
      background: 10
      profiles:
        columns: 1
        steps: 5
        quantiles: [0.0, 1.0]
    bayes: {rows: 1}
    reduce:
      dimensions: [2]
      autoencoder:
        hidden: [3]
        max_passes: 5
      rbm: {passes: 5}
      network:
        max_steps: 10
        hidden: []
    report: {}
