"""Plots, displays and widgets for the notebooks. Nothing else in the package imports matplotlib."""
