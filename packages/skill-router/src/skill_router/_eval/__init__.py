"""Measure the router on labelled prompts."""
