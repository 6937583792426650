"""What the library keeps on disk: atomic files, downloads, saved models, checkpoints and the run cache."""
