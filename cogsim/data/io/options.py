"""The options for reading a file, which `cogsim.read`, `--read` and the import dialog all share."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from cogsim.data.cells import to_text
from cogsim.data.columns import kind_and_role
from cogsim.errors import InputError, unknown_name_error

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


def _parse_header_count(value: Any) -> Any:
    """Turn true or yes into 1 header row, and false or no into 0. Any other value is returned unchanged."""
    return {"true": 1, "yes": 1, "false": 0, "no": 0}.get(str(value).lower(), value)


def _parse_spellings(value: Any) -> Any:
    """Turn the spellings of a missing value, as a list or a text such as "NA,-99", into a tuple of non-empty texts."""
    parts = value if isinstance(value, list | tuple | set) else str(value).split(",")
    return tuple(text for part in parts if (text := to_text(str(part))))


def _parse_declaration(value: Any) -> Any:
    """Turn what the user declared a column to be, such as ["categorical", "label"], into one text:
    "categorical label".
    """
    parts = value if isinstance(value, list | tuple) else [value]
    return " ".join(" ".join(map(str, parts)).replace(",", " ").split())


def _parse_values(value: Any) -> Any:
    """Turn one value, or a list of values, into a tuple of texts. Commas do not split them, and they may be empty."""
    return tuple(map(to_text, value if isinstance(value, list | tuple | set | range) else [value]))


def _parse_codes(value: Any) -> Any:
    """Convert a mapping from a column's codes to their meanings, such as {1: "left"}, to text, to compare
    with cells.
    """
    return {to_text(code): to_text(meaning) for code, meaning in value.items()} if isinstance(value, Mapping) else value


def _parse_size(value: Any) -> Any:
    """Turn an image size such as "32x24" into a width and a height. A single number gives a square."""
    sides = value if isinstance(value, list | tuple) else re.split(r"\s*[x×,]\s*", str(value).lower())
    return (*sides, *sides) if len(sides) == 1 else sides


def _text_encoding(name: str) -> str:
    """Return the name of a text encoding unchanged, or raise a ValueError if Python does not know it."""
    try:
        "a".encode(name)
    except LookupError as error:
        raise ValueError(name) from error
    return name


Count = Annotated[int, Field(ge=0)]
Heading = Annotated[str, AfterValidator(to_text)]  # normalised in the same way as the file's headings
Values = Annotated[tuple[str, ...], BeforeValidator(_parse_values), Field(min_length=1)]
Side = Annotated[int, Field(ge=1)]
Separator = Annotated[
    str, BeforeValidator(lambda text: (SEPARATORS | {"\\t": "\t"}).get(text, text)), Field(pattern='^[^\r\n"]$')
]


class ReadOptions(BaseModel):
    """The validated options for reading a source. An option that is None is left for the reader to guess.

    Each field's description completes the error message "The option … must be …".
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    files: str | None = Field(None, description="a pattern of names, such as *.csv")
    sheet: str | None = Field(None, description="a sheet's name, its number from 1, or a pattern such as S*")
    hidden: bool | None = Field(None, description="true or false")
    variable: str | None = Field(None, description="a variable's name, or several joined by commas")
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = Field(
        None, description="the name of a text encoding, such as cp1251"
    )
    lines: bool | None = Field(None, description="true or false")
    separator: Separator | None = Field(None, description=f"one character, or one of {', '.join(SEPARATORS)}")
    decimal: Literal[".", ","] | None = Field(None, description="'.' or ','")
    skip: Count | None = Field(None, description="the number of lines above the table")
    header: Annotated[Count, BeforeValidator(_parse_header_count)] | None = Field(
        None, description="the number of header rows, or true or false"
    )
    footer: Count | None = Field(None, description="the number of rows at the foot that are not data")
    transpose: bool = Field(False, description="true or false")
    missing: Annotated[tuple[str, ...], BeforeValidator(_parse_spellings)] = Field(
        (), description="a list of spellings"
    )
    columns: dict[Heading, Annotated[str, BeforeValidator(_parse_declaration)]] = Field(
        {}, description="a mapping from headings to kinds or roles"
    )
    keep: dict[Heading, Values] = Field({}, description="a mapping from headings to the values of the rows to keep")
    drop: dict[Heading, Values] = Field({}, description="a mapping from headings to the values of the rows to drop")
    codes: dict[Heading, Annotated[dict[str, str], BeforeValidator(_parse_codes)]] = Field(
        {}, description="a mapping from headings to what each of their codes means"
    )
    split: Annotated[tuple[str, ...], BeforeValidator(_parse_values)] = Field((), description="a list of headings")
    sort: Annotated[tuple[str, ...], BeforeValidator(_parse_values)] = Field((), description="a list of headings")
    size: Annotated[tuple[Side, Side], BeforeValidator(_parse_size)] | None = Field(
        None, description="a number of pixels, or a width and height such as 32x24"
    )
    colour: bool = Field(False, description="true or false")
    folders: bool = Field(False, description="true or false")
    invert: bool = Field(False, description="true or false")
    threshold: float | None = Field(None, description="a grey level, such as 0.5")

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate options given by name, or raise an InputError. Values may be text, as typed on the command line."""
        if unknown_names := values.keys() - cls.model_fields.keys():
            raise unknown_name_error("option for reading", next(iter(unknown_names)), cls.model_fields)
        try:
            options = cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            expected = cls.model_fields[name].description
            raise InputError(f"The option {name} must be {expected}, not '{values[name]}'.") from None
        for declared in options.columns.values():
            kind_and_role(declared)  # raises an InputError if the declaration is invalid
        return options

    def as_written(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, as plain values that a study's file can hold."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def given(self) -> list[str]:
        """The names of the options that differ from their defaults."""
        return [name for name, field in type(self).model_fields.items() if getattr(self, name) != field.default]
