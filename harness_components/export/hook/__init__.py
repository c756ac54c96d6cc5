"""Runs a harness's guards inside an outside agent.

It is copied beside `guards/` together with guard_host.py and expected.json, and needs only the standard
library.
"""
