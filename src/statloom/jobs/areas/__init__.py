"""Lookups and boundaries: add, list and remove them."""
