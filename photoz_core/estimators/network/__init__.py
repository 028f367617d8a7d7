"""A committee of small neural networks, after ANNz (Collister and Lahav 2004)."""

from photoz_core.estimators.network.estimator import NeuralNetwork

__all__ = ["NeuralNetwork"]
