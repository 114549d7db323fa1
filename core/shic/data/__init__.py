"""The data types that flow from simulators and readers to statistics."""
