seed: 4321
studies:
  garden:
    data:
      types: {}
      path: data/raw/lots.csv
      target: garden
      id: [lot]
      drop: [district, price]
      keep: {}
      labels: {}
    prepare: {test_size: 0.25, split: random, folds: 2, scaling: range, 
        log_target: false}
    train:
      networks:
        linear:
          members: 1
          max_steps: 10
          hidden: []
        plain:
          activation: logistic
          decay: 0.1
          max_steps: 15
          hidden: [2]
          plain: true
    evaluate: {coverage: 0.9}
    explain: false
    bayes: false
    reduce: false
    report: {}
