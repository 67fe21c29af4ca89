version: "2"
run:
  tests: true
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - unconvert
  settings:
    depguard:
      rules:
        main:
          deny:
            - pkg: k8s.io/client-go/util/retry
              desc: it takes an attempt that has timed out for a success; use wait.Retrying
    misspell:
      mode: restricted
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
