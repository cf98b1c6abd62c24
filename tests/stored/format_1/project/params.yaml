# `glassnet add FILE --target COLUMN` writes a study here, for you to edit.
# In a section, {} means all defaults; false turns explain, bayes or reduce off.
seed: 4321
studies:
  price:
    data:
      path: data/raw/lots.csv
      target: price
      id: [lot]
      drop: []
      types: {district: category} # as in {Postcode: category}; or number, date
      keep: {}                    # rows to use, as in {Area: [0, 400], Region: [North]}
      labels: {area: "Area (m2)"} # for figures, as in {Area: Living area (m2)}
    prepare:
      test_size: 0.25
      split: random               # random, none, {time: C}, {group: C} or {column: C}
      log_target: true            # true suits prices and other positive amounts
      folds: 2
    train: {members: 2, max_steps: 30, networks: {auto: {hidden: auto, inputs: [area, district]}, small: {hidden: [2]}}}
    evaluate:
      coverage: 0.9               # of the prediction intervals
    explain: {rows: 1, worst: 0, sample: 10, background: 10, profiles: {columns: 1, steps: 5, quantiles: [0, 1]}, network: small} # false turns explain, bayes or reduce off
    bayes: {rows: 1}              # {} compares naive Bayes with the networks
    reduce: {dimensions: [2], autoencoder: {hidden: [3], max_passes: 5}, rbm: {passes: 5}, network: {hidden: [], max_steps: 10}} # or {methods: [pca, autoencoder, rbm], dimensions: [2, 4]}
  garden:
    data:
      path: data/raw/lots.csv
      target: garden
      id: [lot]
      drop: [district, price]
      types: {}                   # as in {Postcode: category}; or number, date
      keep: {}                    # rows to use, as in {Area: [0, 400], Region: [North]}
      labels: {}                  # for figures, as in {Area: Living area (m2)}
    prepare:
      test_size: 0.25
      split: random               # random, none, {time: C}, {group: C} or {column: C}
      log_target: false           # true suits prices and other positive amounts
      folds: 2
      scaling: range
    train: {networks: {linear: {hidden: [], members: 1, max_steps: 10}, plain: {hidden: [2], plain: true, activation: logistic, decay: 0.1, max_steps: 15}}}
    evaluate:
      coverage: 0.9               # of the prediction intervals
    explain: false                # false turns explain, bayes or reduce off
    bayes: false                  # {} compares naive Bayes with the networks
    reduce: false                 # or {methods: [pca, autoencoder, rbm], dimensions: [2, 4]}
