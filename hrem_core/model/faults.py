"""What can come of calling a user's function, besides a result."""


class Fault(Exception):
    """The model did something wrong. The message says what."""

    def __init__(self, message: str, expected: object = "", actual: object = "") -> None:
        super().__init__(message)
        self.expected, self.actual = expected, actual


class Raised(Fault):
    """A function raised an exception, which is this one's cause."""


class Unusable(Fault):
    """A function returned the wrong names, shapes or types."""


class Excused(Exception):
    """A step went wrong at a point where sound code does too."""

    def __str__(self) -> str:
        return "the step broke down at the edge of the parameters"


class Collapsed(Excused):
    def __str__(self) -> str:
        return "the fit collapsed"
