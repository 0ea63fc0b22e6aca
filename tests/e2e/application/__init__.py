"""Whole sites: a real application, and those that the manual ports."""
