"""Metaphor detection with SaGE: its corpora, the model, and its scores."""

LABELS = ("literal", "verb", "noun")
METAPHOR = "metaphor"  # a label that allows verb or noun
NO_SIMILE = "no simile"  # a training label that allows literal or verb
PROBABILITIES = [f"p_{label}" for label in LABELS]
