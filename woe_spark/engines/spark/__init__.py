"""Everything that talks to Spark, classic or Connect."""
