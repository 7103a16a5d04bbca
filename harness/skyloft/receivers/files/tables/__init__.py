"""Tables, as loggers and spreadsheets save them."""
