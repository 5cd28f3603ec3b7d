"""The bin editor: a page on this machine. It shows what Python works out, and sends back requests."""
