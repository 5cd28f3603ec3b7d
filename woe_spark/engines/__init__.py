"""Run scans and apply bins: in process for pandas, on the cluster for Spark."""
