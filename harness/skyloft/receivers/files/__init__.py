"""Reading the files that people have. `formats` lists them."""
