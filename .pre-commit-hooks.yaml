- id: opconv-lint
  name: opconv lint
  description: Check the ATK, msOpST and TTK cases that a commit adds or changes.
  entry: python -m opconv.cli.hook
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
