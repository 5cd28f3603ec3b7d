"""What a scan adds up."""
