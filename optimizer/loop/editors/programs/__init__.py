"""How a weak editor comes by a tool: many short programs, tried with no model, and one lifted."""
