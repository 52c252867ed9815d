# Copy to .github/workflows/, and set the repository variable OPCONV_SOURCE to where pip finds opconv:
# the git+https address of a clone, or the path of a wheel.
name: opconv
on: pull_request
permissions:
  contents: read
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --since needs the commit where the branch left its base
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.OPCONV_SOURCE }}
      - run: opconv lint --since "origin/$GITHUB_BASE_REF" --output-format github
      - name: Coverage of the change, on the summary page of the run
        if: ${{ !cancelled() }}
        run: >
          opconv coverage --since "origin/$GITHUB_BASE_REF" --fail-on loss --fail-on untested
          --output-format markdown >> "$GITHUB_STEP_SUMMARY"
