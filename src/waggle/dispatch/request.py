"""What someone asks Waggle to get done."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from waggle.egress.brief import MAX_ACCEPTANCE_CHARS
from waggle.errors import BadInput, TooLarge
from waggle.executor import Access
from waggle.scan.secrets import Redactor
from waggle.wire import Model

MAX_TASK_CHARS = 200_000
MAX_ATTACHMENT_BYTES = 2**20


class Request(Model):
    workspace_id: str
    prompt: str
    access: Access = "read-only"
    privacy: Literal["normal", "private"] = "normal"
    preferred_executor_id: str | None = None
    acceptance: Annotated[str, Field(max_length=MAX_ACCEPTANCE_CHARS)] | None = None
    attachment: str | None = None
    attachment_is_earlier: bool = False
    """It came with the run that this one continues, whose session has it already."""
    use_memory: bool = True
    drop_frame_ids: list[str] = Field(default=[], max_length=100)
    # With the length counted in the pattern, pydantic takes 130 ms and 18 MB to compile it.
    model: Annotated[str, Field(max_length=200, pattern=r"^\w[\w.:/@+\[\]-]*$")] | None = None
    timeout_seconds: Annotated[float, Field(gt=0, le=7 * 86400)] | None = None
    verify: Annotated[str, Field(min_length=1, max_length=2000, pattern=r"^[^\x00]*$")] | None = None
    retries: int = Field(default=0, ge=0, le=5)
    """How many times a failed verification goes back to the agent."""
    tools: Annotated[tuple[str, ...], Field(max_length=100)] | None = None
    """The only tools that it may use. Like `max_turns`, it rules out the executors that cannot be held to it."""
    max_turns: Annotated[int, Field(ge=1, le=1000)] | None = None
    continues: str | None = None
    """The id of the run that this one goes on with."""
    continues_session: str | None = None
    """Or that of the user's own session in a tool."""
    cwd: Path | None = None
    """The folder that the task was asked from. Its checkout is where the run happens."""

    def cleaned(self, redactor: Redactor) -> Self:
        """Checked against the limits and rid of secrets, which are neither stored nor sent."""
        if not self.prompt.strip():
            raise BadInput("The task is empty; say what you want done.")
        if len(self.prompt) > MAX_TASK_CHARS:
            raise TooLarge(
                f"The task is over {MAX_TASK_CHARS:,} characters; shorten it, or pipe the bulk in beside it."
            )
        if self.attachment and len(self.attachment.encode(errors="replace")) > MAX_ATTACHMENT_BYTES:
            raise TooLarge("The attachment is over 1 MB; pipe in a smaller part, or name the files in the task.")
        if self.verify and redactor.redact(self.verify) != self.verify:
            raise BadInput("The verifier's command holds a secret, and it runs without keys; take that out.")
        texts = {"prompt": self.prompt.strip(), "acceptance": self.acceptance, "attachment": self.attachment}
        return self.model_copy(update={name: redactor.redact(text) for name, text in texts.items() if text})
