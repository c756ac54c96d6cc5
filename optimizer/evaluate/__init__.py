"""The one evaluator: sources of evidence, and the comparison of two rollouts."""
