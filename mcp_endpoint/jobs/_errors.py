class JobFailed(Exception):
    """Ends a job. Callers get `message`, and over REST also `status`."""

    def __init__(self, message: str, *, status: int = 502) -> None:
        super().__init__(message)
        self.message = message
        self.status = status


class RetryJob(JobFailed):
    """Runs the job again after a back-off, or `after` seconds. On the last attempt it fails."""

    def __init__(self, message: str, *, status: int = 502, after: float | None = None) -> None:
        super().__init__(message, status=status)
        self.after = after
