"""Adapters that turn the objects of TensorFlow, Keras and PyTorch into stages.

None of them is imported before the user has handed over an object of its framework.
"""
