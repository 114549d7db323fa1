"""From a graph, s and t_b to the expected coancestry, and the likelihood of partitioned sites."""
