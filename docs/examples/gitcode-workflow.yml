# Copy to .gitcode/workflows/. Set the variable OPCONV_SOURCE to where pip finds opconv (the git+https address of
# a clone, or the path of a wheel), and the secret GIT_TOKEN to a token that can read the repository.
# A comment "/opconv" on a pull request starts it. The runner needs git and Python 3.10 or later.
# This follows the form of ops-nn's workflows. It has not been run on GitCode.
name: opconv
on:
  pull_request_comment:
    types: [created]
    branches: ["*"]
    comments: ["^/opconv"]
env:
  OPCONV_SOURCE: ${{ vars.OPCONV_SOURCE }}
  BASE_BRANCH: ${{ atomgit.ref_name }}
stages:
  check:
    name: opconv
    jobs:
      cases:
        name: lint_and_coverage
        runs-on: [default]
        steps:
          - name: Check out the merge
            identifier: source
            uses: checkout
            with:
              ref: ${{ atomgit.event.pull_request.merge_commit_sha || atomgit.sha }}
              token: ${{ secrets.GIT_TOKEN }}
          - name: Judge the change
            run: |
              set -eu
              cd "${{ steps.source.outputs.path }}"
              tools=$(mktemp -d)
              python3 -m venv "$tools"
              "$tools/bin/pip" install --quiet "$OPCONV_SOURCE"
              # --since needs the commit where the branch left its base.
              if [ "$(git rev-parse --is-shallow-repository)" = true ]; then git fetch --quiet --unshallow origin; fi
              git fetch --quiet origin "+refs/heads/$BASE_BRANCH:refs/remotes/origin/$BASE_BRANCH"
              status=0
              "$tools/bin/opconv" lint --since "origin/$BASE_BRANCH" || status=$?
              "$tools/bin/opconv" coverage --since "origin/$BASE_BRANCH" --fail-on loss --fail-on untested || status=$?
              exit "$status"
