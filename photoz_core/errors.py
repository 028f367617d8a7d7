"""The two exceptions that callers are meant to handle."""


class InputError(ValueError):
    """A user's mistake. The message is one sentence that names the cause and the mend."""


class Cancelled(Exception):
    """Raised inside work whose `Job` was cancelled."""
