"""glassnet beside its peers, on the same machine in one run. See docs/benchmarks.md."""
