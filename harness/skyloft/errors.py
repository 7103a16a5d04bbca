"""The errors that skyloft raises. Each one's text is a single line, fit to show to a user."""


class SkyloftError(Exception):
    """Something went wrong; the text names the cause and, where there is one, the fix."""


class Unavailable(SkyloftError):
    """A server did not answer, or is too busy. Trying again later may work."""


class DocumentFault(Unavailable):
    """CouchDB failed on one document of a request that otherwise succeeded."""


class LoginFailed(SkyloftError):
    """CouchDB refused the name and password. Trying again can lock the account out."""


class CouchError(SkyloftError):
    """CouchDB answered with an error."""

    def __init__(self, status: int, error: str, reason: str) -> None:
        super().__init__(f"CouchDB answered {status} {error}: {reason}")
        self.status = status
        self.error = error
        self.reason = reason


class NotFound(CouchError):
    """The document, database or design document is not there."""


class Conflict(CouchError):
    """Somebody else wrote the document first."""
