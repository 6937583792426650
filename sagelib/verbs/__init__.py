"""The verbs that serve every task. `sagelib` offers them under its own name, and the command calls them."""
