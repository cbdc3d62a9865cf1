"""Distances and comparisons between trees."""
