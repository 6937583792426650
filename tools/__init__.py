"""What the launcher runs in a checkout. None of it is installed with `sagelib`."""
