"""Read and check a suite."""
