"""The work of one task: on a Spark executor, or on a thread of the local engine."""
