version: "2"
run:
  tests: true
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - unconvert
  settings:
    misspell:
      mode: restricted
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
