"""Metaphor detection with SaGE: its corpora, the model, and its scores."""

LABELS = ("literal", "verb", "noun")
PROBABILITIES = [f"p_{label}" for label in LABELS]
