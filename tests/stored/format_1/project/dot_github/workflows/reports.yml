# Rebuilds every report from the raw tables, and fails unless the committed results are current.
name: Reports
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: reports-${{ github.ref }}
  cancel-in-progress: true
jobs:
  regenerate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0  # the differences below need the default branch
          persist-credentials: false
      - id: python
        uses: actions/setup-python@v6
        with:
          python-version: '3.14'
      - id: install
        name: Install
        run: |
          : "${GLASSNET_SOURCE:?Set this repository variable to the git URL or wheel of your glassnet}"
          python -m pip install -r glassnet.lock "$GLASSNET_SOURCE"
        env:
          GLASSNET_SOURCE: ${{ vars.GLASSNET_SOURCE }}
      - name: Fetch the tables that DVC keeps
        if: hashFiles('data/raw/*.dvc') != ''
        run: dvc pull data/raw/*.dvc
      - name: Summarize the differences from the default branch
        env:
          BASE: origin/${{ github.event.repository.default_branch }}
        run: |
          {
            echo "## Metrics that differ from $BASE"
            dvc metrics diff --md "$BASE"
            echo "## Parameters that differ from $BASE"
            dvc params diff --md "$BASE"
          } >> "$GITHUB_STEP_SUMMARY"
      - id: regenerate
        name: Regenerate the reports and compare
        run: glassnet check
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: reports
          path: reports
