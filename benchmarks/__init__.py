"""Run with scripts/benchmark. docs/performance.md has the figures and the method."""
