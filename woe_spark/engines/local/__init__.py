"""The local engine: files and tables in this process, on threads, with no JVM."""
