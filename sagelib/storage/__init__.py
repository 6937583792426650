"""What the library keeps on disk: atomic files, outputs, downloads, cards, checkpoints and a person's work."""
