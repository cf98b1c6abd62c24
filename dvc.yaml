# Each stage runs once per study in params.yaml. DVC sees neither imports nor undeclared settings,
# so a stage lists the code and the sections it reads. Metrics and aggregate plot tables stay in git
# (cache: false), so that diffs need no DVC remote. Nothing with per-row values does.
# Only `report` imports plotting code: the other stages store figure specs under sections/.
stages:
  prepare:
    foreach: ${studies}
    do:
      cmd: python -m stages.prepare "${key}"
      deps:
        - ${item.data.path}
        - stages/prepare.py
        - stages/__init__.py
        - requirements.txt
        - glassnet/__init__.py
        - glassnet/config
        - glassnet/data
        - glassnet/io
        - glassnet/kernels
        - glassnet/losses.py
        - glassnet/preprocessing
        - glassnet/project/environment.py
        - glassnet/project/invalidation.py
        - glassnet/project/stage.py
        - glassnet/report/sections/prepare
        - glassnet/report/sections/section.py
        - glassnet/report/sections/storage.py
        - glassnet/report/sections/tables.py
        - glassnet/studies/data_summary.py
        - glassnet/studies/diagnostics.py
        - glassnet/studies/prepare.py
        - glassnet/studies/staleness.py
        - glassnet/utils
      params:
        - seed
        - studies.${key}.data
        - studies.${key}.prepare
      outs:
        - data/prepared/${key}/table
        - data/prepared/${key}/labels.json
        - data/prepared/${key}/sections/prepare
      metrics:
        - reports/${key}/prepare.json: {cache: false}
  train:
    foreach: ${studies}
    do:
      cmd: python -m stages.train "${key}"
      deps:
        - data/prepared/${key}/table
        - stages/train.py
        - stages/__init__.py
        - requirements.txt
        - glassnet/__init__.py
        - glassnet/config
        - glassnet/data
        - glassnet/io
        - glassnet/kernels
        - glassnet/losses.py
        - glassnet/model_selection
        - glassnet/models/additive
        - glassnet/models/auto.py
        - glassnet/models/calibration.py
        - glassnet/models/fitting.py
        - glassnet/models/mlp
        - glassnet/models/model.py
        - glassnet/models/plan.py
        - glassnet/models/request.py
        - glassnet/models/storage.py
        - glassnet/models/wide
        - glassnet/preprocessing
        - glassnet/project/environment.py
        - glassnet/project/invalidation.py
        - glassnet/project/stage.py
        - glassnet/report/sections/section.py
        - glassnet/report/sections/storage.py
        - glassnet/report/sections/tables.py
        - glassnet/report/sections/train
        - glassnet/studies/staleness.py
        - glassnet/studies/train
        - glassnet/utils
      params:
        - seed
        - studies.${key}.train
      outs:
        - models/${key}/networks
        - data/prepared/${key}/sections/train
      metrics:
        - reports/${key}/train.json: {cache: false}
  evaluate:
    foreach: ${studies}
    do:
      cmd: python -m stages.evaluate "${key}"
      deps:
        - data/prepared/${key}/table
        - data/prepared/${key}/labels.json
        - models/${key}/networks
        - stages/evaluate.py
        - stages/__init__.py
        - requirements.txt
        - glassnet/__init__.py
        - glassnet/config
        - glassnet/data
        - glassnet/io
        - glassnet/kernels
        - glassnet/losses.py
        - glassnet/model_selection
        - glassnet/models/additive
        - glassnet/models/baselines
        - glassnet/models/calibration.py
        - glassnet/models/mlp
        - glassnet/models/model.py
        - glassnet/models/storage.py
        - glassnet/preprocessing
        - glassnet/project/environment.py
        - glassnet/project/invalidation.py
        - glassnet/project/stage.py
        - glassnet/report/sections/evaluate
        - glassnet/report/sections/row_names.py
        - glassnet/report/sections/section.py
        - glassnet/report/sections/storage.py
        - glassnet/report/sections/tables.py
        - glassnet/studies/evaluate
        - glassnet/studies/staleness.py
        - glassnet/studies/train
        - glassnet/utils
      params:
        - seed
        - studies.${key}.evaluate
      outs:
        - data/prepared/${key}/sections/evaluate
      metrics:
        - reports/${key}/evaluate.json: {cache: false}
      plots:
        - reports/${key}/plots/leaderboard.csv:
            cache: false
            template: bar_horizontal
            title: "${key}: cross-validated error of each model"
            x: cv_error
            x_label: RMSE or log loss (lower is better)
            y: model
            y_label: Model
        - reports/${key}/plots/learning_curve.csv:
            cache: false
            template: linear
            title: "${key}: training of the best network"
            x: step
            x_label: Step
            y: loss
            y_label: Training loss
        - reports/${key}/plots/predictions.csv:
            template: scatter
            title: "${key}: actual against predicted, on test rows"
            x: predicted
            x_label: Predicted value or probability
            y: actual
            y_label: Actual value or share
  explain:
    foreach: ${studies}
    do:
      cmd: python -m stages.explain "${key}"
      deps:
        - data/prepared/${key}/table
        - data/prepared/${key}/labels.json
        - models/${key}/networks
        - stages/explain.py
        - stages/__init__.py
        - requirements.txt
        - glassnet/__init__.py
        - glassnet/config
        - glassnet/data
        - glassnet/explain
        - glassnet/io
        - glassnet/kernels
        - glassnet/losses.py
        - glassnet/model_selection
        - glassnet/models/additive
        - glassnet/models/base.py
        - glassnet/models/calibration.py
        - glassnet/models/mlp
        - glassnet/models/model.py
        - glassnet/models/storage.py
        - glassnet/preprocessing
        - glassnet/project/environment.py
        - glassnet/project/invalidation.py
        - glassnet/project/stage.py
        - glassnet/report/sections/additive
        - glassnet/report/sections/explain
        - glassnet/report/sections/row_names.py
        - glassnet/report/sections/section.py
        - glassnet/report/sections/storage.py
        - glassnet/report/sections/tables.py
        - glassnet/studies/additive
        - glassnet/studies/explain
        - glassnet/studies/staleness.py
        - glassnet/studies/train
        - glassnet/utils
      params:
        - seed
        - studies.${key}.explain
      outs:
        - data/prepared/${key}/sections/explain
      metrics:
        - reports/${key}/explain.json: {cache: false}
      plots:
        - reports/${key}/plots/importance.csv:
            cache: false
            template: bar_horizontal_sorted
            title: "${key}: what drives the predictions"
            x: importance
            x_label: Mean absolute Shapley value
            y: input
            y_label: Input
  bayes:
    foreach: ${studies}
    do:
      cmd: python -m stages.bayes "${key}"
      deps:
        - data/prepared/${key}/table
        - data/prepared/${key}/labels.json
        - stages/bayes.py
        - stages/__init__.py
        - requirements.txt
        - glassnet/__init__.py
        - glassnet/config
        - glassnet/data
        - glassnet/io
        - glassnet/kernels
        - glassnet/losses.py
        - glassnet/model_selection
        - glassnet/models/naive_bayes
        - glassnet/preprocessing
        - glassnet/project/environment.py
        - glassnet/project/invalidation.py
        - glassnet/project/stage.py
        - glassnet/report/sections/bayes
        - glassnet/report/sections/row_names.py
        - glassnet/report/sections/section.py
        - glassnet/report/sections/storage.py
        - glassnet/report/sections/tables.py
        - glassnet/report/sections/validation_label.py
        - glassnet/studies/bayes.py
        - glassnet/studies/bayes_summary.py
        - glassnet/studies/staleness.py
        - glassnet/utils
      params:
        - seed
        - studies.${key}.bayes
      outs:
        - data/prepared/${key}/sections/bayes
      metrics:
        - reports/${key}/bayes.json: {cache: false}
  reduce:
    foreach: ${studies}
    do:
      cmd: python -m stages.reduce "${key}"
      deps:
        - data/prepared/${key}/table
        - data/prepared/${key}/labels.json
        - stages/reduce.py
        - stages/__init__.py
        - requirements.txt
        - glassnet/__init__.py
        - glassnet/config
        - glassnet/data
        - glassnet/io
        - glassnet/kernels
        - glassnet/losses.py
        - glassnet/model_selection
        - glassnet/models/additive
        - glassnet/models/auto.py
        - glassnet/models/calibration.py
        - glassnet/models/fitting.py
        - glassnet/models/mlp
        - glassnet/models/model.py
        - glassnet/models/plan.py
        - glassnet/models/reducers
        - glassnet/models/request.py
        - glassnet/models/wide
        - glassnet/preprocessing
        - glassnet/project/environment.py
        - glassnet/project/invalidation.py
        - glassnet/project/stage.py
        - glassnet/report/reducer_names.py
        - glassnet/report/sections/reduce
        - glassnet/report/sections/section.py
        - glassnet/report/sections/storage.py
        - glassnet/report/sections/tables.py
        - glassnet/report/sections/validation_label.py
        - glassnet/studies/reduce
        - glassnet/studies/staleness.py
        - glassnet/utils
      params:
        - seed
        - studies.${key}.reduce
      outs:
        - data/prepared/${key}/reduced
        - models/${key}/reducers
        - data/prepared/${key}/sections/reduce
      metrics:
        - reports/${key}/reduce.json: {cache: false}
  report:
    foreach: ${studies}
    do:
      cmd: python -m stages.report "${key}"
      deps:
        - data/prepared/${key}/table
        - data/prepared/${key}/labels.json
        - models/${key}/networks
        - data/prepared/${key}/sections/prepare
        - data/prepared/${key}/sections/train
        - data/prepared/${key}/sections/evaluate
        - data/prepared/${key}/sections/explain
        - data/prepared/${key}/sections/bayes
        - data/prepared/${key}/sections/reduce
        - stages/report.py
        - stages/__init__.py
        - requirements.txt
        - glassnet/__init__.py
        - glassnet/config
        - glassnet/data
        - glassnet/io
        - glassnet/kernels
        - glassnet/losses.py
        - glassnet/model_selection
        - glassnet/models/additive
        - glassnet/models/base.py
        - glassnet/models/calibration.py
        - glassnet/models/mlp
        - glassnet/models/model.py
        - glassnet/models/storage.py
        - glassnet/preprocessing
        - glassnet/project/environment.py
        - glassnet/project/invalidation.py
        - glassnet/project/stage.py
        - glassnet/report/page
        - glassnet/report/plots
        - glassnet/report/reducer_names.py
        - glassnet/report/sections/row_names.py
        - glassnet/report/sections/section.py
        - glassnet/report/sections/storage.py
        - glassnet/report/sections/tables.py
        - glassnet/report/sections/validation_label.py
        - glassnet/studies/model_comparison.py
        - glassnet/studies/staleness.py
        - glassnet/studies/train
        - glassnet/studies/what_if.py
        - glassnet/studies/what_if_networks.py
        - glassnet/utils
      params:
        - seed
        - studies.${key}  # whole, because DVC cannot declare the optional report section
      outs:
        - reports/${key}/index.html
        - reports/${key}/prepare
        - reports/${key}/train
        - reports/${key}/evaluate
        - reports/${key}/explain
        - reports/${key}/bayes
        - reports/${key}/reduce
        - reports/${key}/report
        - reports/_headlines/${key}.json: {cache: false}
  index:
    cmd: python -m stages.index
    deps:
      - reports/_headlines
      - params.yaml  # so that a YAML alias, which `dvc exp run -S` ignores, is refused
      - stages/index.py
      - stages/__init__.py
      - requirements.txt
      - glassnet/__init__.py
      - glassnet/config
      - glassnet/project/environment.py
      - glassnet/project/invalidation.py
      - glassnet/project/stage.py
      - glassnet/report/page
      - glassnet/report/sections/section.py
      - glassnet/report/sections/storage.py
      - glassnet/report/sections/tables.py
      - glassnet/studies/staleness.py
      - glassnet/utils
    params:
      - studies  # a removed study changes nothing else
    outs:
      - reports/index.html
      - reports/README.md: {cache: false}
