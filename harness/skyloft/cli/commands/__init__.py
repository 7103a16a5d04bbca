"""The commands: thin layers over the library, a module a subject."""
