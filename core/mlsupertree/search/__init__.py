"""Finds the best tree under any criterion."""
