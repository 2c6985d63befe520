"""Offers the hardened grader as a reward for training."""
