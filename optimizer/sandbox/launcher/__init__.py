"""The small process that starts every sandboxed command.

Forking a large process with threads is slow and unsafe, so this one forks instead. It is loaded as a
top-level package: imports here are relative, and nothing else of harnessopt is at hand.

A fork must copy every page of Python objects that it touches. So this package imports little, and does
without pathlib between the fork and the command.
"""
