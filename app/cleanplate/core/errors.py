"""The errors that users are meant to read."""


class CleanplateError(Exception):
    """A failure whose message is one plain sentence, fit to show as it is."""


class Cancelled(Exception):
    """The job stopped because `Job.cancel` was called."""
