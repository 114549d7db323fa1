"""From a real genome and a model to p-values and candidates."""
