class JobFailed(Exception):
    """Ends a job. Callers get `message`, and over REST also `status`.

    With a status of 429 or 503, they are told to come back `after` seconds from now.
    """

    def __init__(self, message: str, *, status: int = 502, after: float | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.after = after


class RetryJob(JobFailed):
    """Runs the job again after a back-off, or `after` seconds. On the last attempt it fails."""
