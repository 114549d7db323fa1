"""The five kinds of component, their hooks and the registry."""
