"""Files and folders on any file system, and how outputs replace each other safely."""
