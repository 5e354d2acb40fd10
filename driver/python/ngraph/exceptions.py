"""The errors that ngraph raises."""


class NgraphError(Exception):
    """The base of them all. The compiler and the device raise it as it is."""


class UserInputError(NgraphError):
    """An argument has the wrong shape or value."""


class NgraphTypeError(NgraphError, TypeError):
    """An element type is unknown, or does not suit the operator."""
