"""Runs the graph with the harness that graph.py has learned."""

from graph import graph

from optimizer import load_harness

harness = load_harness("learned")
question = "Answer this customer of our bookshop in one sentence: Can I order a book online?"
state = graph.invoke({"messages": [("system", harness.system_prompt), ("user", question)]})
print(state["messages"][-1].content)
