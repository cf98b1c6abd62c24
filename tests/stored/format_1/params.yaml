seed: 1
studies:
  price:
    data: {path: rows.csv, target: price, types: {postcode: category}, keep: {area: [0, null]}}
    prepare: {test_size: 0.25, split: random, log_target: true}
    train: {members: 2, networks: {auto: {hidden: auto}}}
    evaluate: {coverage: 0.9}
    explain: {approaches: [marginal]}
    bayes: {above: mean}
    reduce: {methods: [pca], dimensions: [2]}
  town:
    data: {path: rows.csv, target: town, drop: [postcode]}
    prepare: {split: {time: sold}, scaling: range}
    train: {networks: {plain: {hidden: [2], plain: true, activation: logistic, decay: 0.1}}}
    evaluate: {}
    explain: false
    bayes: false
    reduce: false
