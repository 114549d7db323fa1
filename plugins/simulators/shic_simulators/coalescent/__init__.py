"""The built-in simulator: the exact structured coalescent with recombination."""
