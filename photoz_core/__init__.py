"""Photometric redshifts, and whether they can be trusted."""
