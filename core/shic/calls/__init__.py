"""From a real genome and a model to calls and candidates."""
