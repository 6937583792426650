"""Where a metaphor is: its source (喻体) and its target (本体), found as a pair of spans."""
