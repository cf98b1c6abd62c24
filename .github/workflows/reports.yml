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
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0  # the differences below need the default branch
          persist-credentials: false
      - id: python
        uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - id: install
        name: Install
        run: |
          make setup
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - id: pull
        name: Fetch the tables that DVC keeps
        if: hashFiles('data/raw/*.dvc') != ''
        run: dvc pull data/raw/*.dvc
      - id: summary
        name: Summarize the differences from the default branch
        shell: bash
        env:
          BASE: origin/${{ github.event.repository.default_branch }}
        run: |
          # An indented code block renders column names and labels as text, never as Markdown.
          print_code_block() { echo; tr '\r' '\n' | sed 's/^/    /'; echo; }
          {
            echo "## Metrics that differ from the default branch"
            dvc metrics diff --md "$BASE" | print_code_block
            echo "## Parameters that differ from the default branch"
            dvc params diff --md "$BASE" | print_code_block
          } >> "$GITHUB_STEP_SUMMARY"
      - id: regenerate
        name: Regenerate the reports and compare
        run: make regenerate
      - id: upload
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: reports
          path: reports
