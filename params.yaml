# Every setting is described in docs/settings.md. {} means all defaults; false turns a stage off.
seed: 4321
studies:
  houses:
    data:
      path: data/raw/ames.csv
      target: Sale_Price
      id: [Sale]
      types: {Neighborhood: category}
      keep: {Gr_Liv_Area: [0, 4000]}  # the table's author advises leaving out the five largest
      labels:
        Sale_Price: Sale price ($)
        Gr_Liv_Area: Living area (sq ft)
        Lot_Area: Lot area (sq ft)
        Total_Bsmt_SF: Basement area (sq ft)
        TotRms_AbvGrd: Rooms
        Year_Built: Year built
        Garage_Cars: Garage places
        Central_Air: Central air
        Sale_Date: Sale date
    prepare: {test_size: 0.333, split: random, scaling: range, log_target: false}
    train:
      trainer: auto
      activation: logistic
      networks:
        # The recipe's plain networks: one member and no decay, so its hand checks hold.
        area_0: {hidden: [], inputs: [Gr_Liv_Area], plain: true, decay: 0}
        area_1: {hidden: [1], inputs: [Gr_Liv_Area], plain: true, decay: 0, trainer: rprop}
        area_2: {hidden: [2], inputs: [Gr_Liv_Area], plain: true, decay: 0, trainer: rprop}
        plain_5: {hidden: [5], plain: true, decay: 0, trainer: rprop, threshold: 0.05}
        plain_5_5: {hidden: [5, 5], plain: true, decay: 0, trainer: rprop, threshold: 0.05}
        plain_5_10: {hidden: [5, 10], plain: true, decay: 0, trainer: rprop, threshold: 0.05}
        additive: {additive: true, interactions: auto}
        ensemble: {hidden: [5, 10], activation: tanh}
    evaluate: {coverage: 0.9, by: [Neighborhood], worked_network: area_2}
    explain: {approaches: [marginal, empirical], rows: 5, worst: 1, baseline: mean_target, background: 200}
    bayes:
      above: mean
      laplace: 1
      sets:
        all: all
        size: [Gr_Liv_Area, Total_Bsmt_SF, Lot_Area]
        place_age: [Neighborhood, Year_Built]
    reduce: {methods: [pca, autoencoder, rbm], dimensions: [2, 8], network: {hidden: [5]}}
    report: {title: House prices in Ames}

  boston:
    data:
      path: data/raw/boston.csv
      target: medv
      labels:
        medv: Median home value ($1,000)
        crim: Crime rate
        zn: Large lots (%)
        indus: Industry (%)
        chas: On the river
        nox: Nitrogen oxides
        rm: Rooms
        age: Built before 1940 (%)
        dis: Distance to jobs
        rad: Highway access
        tax: Property tax
        ptratio: Pupils per teacher
        lstat: Lower status (%)
    prepare: {test_size: 0.25, split: random, log_target: false}
    train:
      trainer: auto
      activation: tanh
      networks:
        linear: {hidden: []}
        plain: {hidden: [5], plain: true}
        additive: {additive: true, interactions: auto}
        ensemble: {hidden: [10]}
        auto: {hidden: auto}
    evaluate: {coverage: 0.9}
    # Garson's formula was made for one hidden layer.
    explain: {network: ensemble, approaches: [marginal, gaussian, copula], background: 400}
    bayes: {above: mean}
    reduce: {methods: [pca, autoencoder, rbm], dimensions: [2, 4], network: {hidden: [5]}}
    report: {title: Home values in Boston}

  cars:
    data:
      path: data/raw/mtcars.csv
      target: mpg
      id: [car]
      types: {cyl: category, vs: category, am: category}
      labels:
        mpg: Miles per gallon
        cyl: Cylinders
        disp: Displacement (cu in)
        hp: Horsepower
        drat: Rear axle ratio
        wt: Weight (1,000 lb)
        qsec: Quarter mile (s)
        vs: Straight engine
        am: Manual gearbox
        gear: Gears
        carb: Carburettors
    prepare: {split: {column: split}, above: mean}
    train:
      trainer: auto
      activation: tanh
      networks:
        linear: {hidden: []}
        small: {hidden: [3]}
    evaluate: {}
    explain: {}
    bayes:
      laplace: 0
      sets:
        am_vs: [am, vs]
        am_cyl: [am, cyl]
    reduce: {methods: [pca], dimensions: [2, 0.9]}
    report: {title: Fuel economy of cars}

  digits:
    data:
      path: data/raw/mnist_5k.csv.gz
      target: digit
      types: {digit: category}
      image_shape: [28, 28]
    prepare: {test_size: 0.2, split: random, scaling: shared, folds: 1}
    train:
      trainer: auto
      activation: relu
      networks:
        wide: {hidden: [256], members: 1}
    evaluate: {baselines: {boosted_trees: false}}
    explain: {rows: 6, worst: 2, coalitions: 8000}
    bayes: {}
    reduce:
      methods: [pca, autoencoder, rbm]
      dimensions: [32, 200]
      rbm: {hidden: [600, 400]}
      network: {hidden: [256], activation: relu}
    report: {title: Handwritten digits}
