"""What every contract shares."""

from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from second_brain.errors import InvalidInputError, describe_problems


def utc_now() -> str:
    return datetime.now(UTC).isoformat()


def _encodable(value: object) -> object:
    """Bytes that a terminal could not decode arrive as lone surrogates, which nothing can store."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_encodable)]


class Contract(BaseModel):
    # Validators are built on first use, which keeps start-up short.
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def _checked(cls, **values: Any) -> Self:
        """Build from a caller's arguments, raising InvalidInputError with a one-line message."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise InvalidInputError(describe_problems(error.errors())) from None
