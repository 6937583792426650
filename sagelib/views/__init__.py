"""Plots and displays for the notebooks. Nothing else in the package imports matplotlib."""
