version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, predeclared, revive, unconvert, unparam, wastedassign]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
