- id: opconv-lint
  name: opconv lint
  description: Check the ATK, msOpST and TTK cases that a commit adds or changes.
  entry: python -m opconv.cli.hook
  language: python
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  pass_filenames: false
  always_run: true
  require_serial: true
