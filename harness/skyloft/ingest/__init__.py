"""Reading the files that people have, and storing what is in them."""
