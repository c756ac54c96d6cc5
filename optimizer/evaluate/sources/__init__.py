"""The sources of evidence, one a file. `evaluator.py` ranks them."""
