"""Dependency trees: where they come from, how they are stored and drawn, and the graph that the model reads."""
