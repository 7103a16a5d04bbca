"""A module a subject. Each has `run(bench)`, and its docstring heads its table."""
