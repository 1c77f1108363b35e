"""Preparing data for machine learning: a projection in, scaled features or a holdout split out.

Start with `scale_properties.py`.
"""
