"""Measures the four papers' models beside their baselines. See docs/models/."""
