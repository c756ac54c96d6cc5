# What the default recipe gains, and at what cost, against the paper's recipe and two controls.
#
#   harnessopt study benchmarks/headline.yaml --out headline                 # the embedded model
#   harnessopt study benchmarks/headline.yaml --model NAME --out headline    # your own
#
# The same command resumes it, and `harnessopt report headline` shows how far it has got.
version: 1
# Nothing was tuned on these 18 families. All of them get their first seed before any gets its second.
tasks: starter:reporting@7001-7002
methods:
  - lean
  - paper
  # These two split lean's gain into stock components, editor-written ones and selection.
  - {name: frozen, of: lean}
  - {name: frozen-stock, of: lean}
  - {name: best-of-n, of: lean}
  - all-stock
skip: noise-floor
