"""The user's own agent: a Python function, or a compiled LangGraph graph."""
