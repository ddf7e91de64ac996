"""The built-in validators."""

import dotstore
from dotstore_plugins.validators import arithmetic, dot_protocol, edge_labels, shape, structure


@dotstore.hookimpl
def dotstore_validators() -> list[dotstore.Validator]:
    return [
        structure.VALIDATOR,
        dot_protocol.VALIDATOR,
        edge_labels.VALIDATOR,
        shape.VALIDATOR,
        arithmetic.VALIDATOR,
    ]
