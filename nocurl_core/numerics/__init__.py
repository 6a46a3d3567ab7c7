"""The kernels' plumbing: compilation, threads, Cholesky factors and the clock."""
