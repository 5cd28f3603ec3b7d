"""Tables in; CSV, HTML, Excel and figures out."""
