"""Fitting scorers, denoising their events and exporting them."""
