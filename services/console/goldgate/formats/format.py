"""One kind of row."""

from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from goldgate.formats.context import LoadContext
from goldgate_contracts.tasks import Task


class Format(BaseModel):
    """Its required fields are how it is recognised. Fields that it does not name are ignored."""

    model_config = ConfigDict(defer_build=True)
    title: ClassVar[str]
    id_field: ClassVar[str] = "task_id"

    @property
    def task_name(self) -> str:
        return str(getattr(self, self.id_field))

    @abstractmethod
    def task(self, context: LoadContext) -> Task: ...

    def changes(self, fields: dict[str, Any], task: Any) -> dict[str, Any]:
        """The fields that give this row the tests of another version of its task."""
        return {}

    @classmethod
    def required(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if field.is_required()]

    @classmethod
    def likeness(cls, fields: dict[str, Any]) -> int:
        return sum(2 if name in fields else -1 for name in cls.required())
